"""A model's answers as records, which can be written in any format."""

import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Optional

from allennlp_multisource.corpus.raw_texts import RawText
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.documents.record import Record, WholeText
from allennlp_multisource.documents.text import spelled_out
from allennlp_multisource.runtime.results import Prediction
from allennlp_multisource.runtime.tagging import Splitting
from allennlp_multisource.runtime.tokenizing import characters

logger = logging.getLogger(__name__)


def predicted_records(
    answers: Iterable[tuple[RawText, Prediction]], splitting: Optional[Splitting]
) -> Iterator[Record]:
    """A record for each sentence that `splitting` makes, named as reading names it: `id@offset`."""
    empty = []
    for number, (given, prediction) in enumerate(answers, 1):
        if given.text.strip():
            yield from _records(given, number, prediction, splitting)
        elif given.id is not None:
            empty.append(str(given.id))
    if empty:
        logger.warning("warning: empty texts make no records, and were left out: %s", listed(empty))


def _records(
    given: RawText, number: int, prediction: Prediction, splitting: Optional[Splitting]
) -> Iterator[Record]:
    text, name = given.text, None if given.id is None else str(given.id)
    if "label" in prediction:
        chance = prediction["probabilities"][prediction["label"]]
        yield Record(tags=[prediction["label"]], id=name, text=text, confidences=[chance])
        return
    spans = prediction.get("spans")
    offsets = characters(text) if spans is None else spelled_out(Record(prediction["words"], text=text))[1]
    cuts = splitting.cuts(text, offsets) if splitting else []
    whole = WholeText(name, text) if cuts else None
    chances = {span["token_start"]: span["confidence"] for span in spans or ()}
    for first, last in pairwise([0, *cuts, len(offsets)]):
        start, end = (offsets[first][0], offsets[last - 1][1]) if whole else (0, len(text))
        yield Record(
            tokens=[text[left:right] for left, right in offsets[first:last]],
            tags=[*prediction["tags"][first:last]],
            id=f"{name or number}@{start}" if whole else name,
            text=text[start:end],
            offsets=[(left - start, right - start) for left, right in offsets[first:last]],
            confidences=[chances[token] for token in range(first, last) if token in chances] or None,
            whole=whole,
        )
