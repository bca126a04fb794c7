"""The records to judge in the page, as the data that its script reads.

The script never counts characters, since JavaScript counts them otherwise. It works on tokens, and takes
their offsets from here.

The browser keeps a judgement under its project and its record. Neither is named by a title, a row's number or
a hash of the whole input, since those change from one round to the next.
"""

import hashlib
import heapq
import json
import re
from collections import Counter
from itertools import chain, pairwise
from typing import Any, Optional

import numpy as np

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.merging.fingerprints import fingerprint
from allennlp_multisource.documents.record import TUNING_GOLD, Record
from allennlp_multisource.documents.task import Task
from allennlp_multisource.documents.text import text_of, without_spaces
from allennlp_multisource.metrics.sampling import CHANCE, chance_of, items_of
from allennlp_multisource.reports.cards import as_one_record, direction, with_text
from allennlp_multisource.reports.data import RecordCard, Report
from allennlp_multisource.runtime.schemes import Scheme

_SAMPLED = 200
"""The number of records by whose answers the page knows its project again."""
_KINDS = {Scheme.BIO: "spans", Scheme.PLAIN: "tags", Scheme.BIES: "words"}
"""What the saved file has for a record of tokens. For a document it is `class` or `classes`."""
_INTEGER = re.compile("-?[0-9]{1,15}")


def judging_queue(report: Report, hues: dict[str, int]) -> Optional[dict[str, Any]]:
    """Return the data for `templates/judge_*.js`, or `None` if there is nothing to judge.

    `hues` has the colour of each type, so that the queue matches the rest of the page.
    """
    corpus = report.corpus
    if not report.relabel:
        return None
    records = _Records(corpus)
    labels = list(report.scale or sorted(entry.name for entry in report.agreement.types))
    sample = records.sample()
    # Classes that are numbers are typed as such, even if they are no scale, as 0 and 1 are not.
    numbers = list(map(int, labels)) if all(map(_INTEGER.fullmatch, labels)) else None
    return {
        "project": _hash(sample),
        "sample": sample,
        "kind": corpus.task.value if corpus.task.classifies else _KINDS[corpus.scheme],
        "isFlat": corpus.task.is_flat,
        "labels": labels,
        "ratings": list(report.scale.values()) if report.scale else corpus.task is Task.CLASS and numbers,
        "hues": [hues.get(label, 0) for label in labels],
        "records": [records.entry(card.number - 1, card.chance) | _shown(card) for card in report.relabel],
        "earlier": records.judged(),
    }


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


class _Records:
    """A corpus's items, under names that stay the same when rows are added or moved.

    An item is a record or a text's sentences together, and goes by the index of its first record.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.labels, self.judges, self.keys, self.names = corpus.labels, corpus.judges, {}, {}
        starts = np.unique(items_of(self.labels), return_index=True)[1].tolist()
        self.ends = dict(pairwise([*starts, len(self.labels)]))
        for index in starts:
            document = self.labels.documents[index]
            whole = document.whole or document
            self.keys[index] = _hash([whole.id, without_spaces(text_of(whole)), whole.features])
        uses, seen = Counter(self.keys.values()), Counter[str]()
        for index, name in self.keys.items():
            if uses[name] > 1:  # copies of a text differ in their answers, or else only in their order
                name += f" {_hash(self._fingerprint(index))}"
                seen[name] += 1
                name += f" {seen[name]}"
            self.names[index] = name

    def _item(self, index: int) -> Record:
        """Return the item that begins at a record, as one record."""
        return as_one_record(
            [self.labels[each] for each in range(index, self.ends[index])], self.labels.scheme
        )

    def _fingerprint(self, index: int) -> list[str]:
        """Return hashes of the sources' answers on an item. Judgements are left out, as they come later."""
        return fingerprint(self._item(index), without={TUNING_GOLD, *self.judges})

    def sample(self) -> dict[str, list[str]]:
        """Return the answers on the items with the lowest hashes, which the next round mostly keeps."""
        answers: dict[str, set[str]] = {}
        for index in heapq.nsmallest(_SAMPLED, self.names, key=self.names.__getitem__):
            answers.setdefault(self.keys[index], set()).update(self._fingerprint(index))
        return {key: sorted(marks) for key, marks in answers.items()}

    def entry(self, index: int, chance: float) -> dict[str, Any]:
        """Return what names an item in the browser, and its `line` of the saved file without the labels."""
        item, marks = self._item(index), self._fingerprint(index)
        shown = with_text(item, self.labels.scheme).as_document()
        keys = ["features"] if item.features else ["text", "texts", "tokens", "offsets"]
        # The sentences of a text without an id are named after its row's number.
        id = (item.whole or item).id or f"~{'-'.join(marks)}#{item.id or index + 1}"
        line = {"id": id, CHANCE: chance or None}
        line |= {key: value for key in keys if (value := getattr(shown, key)) is not None}
        about = {"name": self.names[index], "key": self.keys[index], "fingerprint": marks}
        return about | {"line": line, "isSplit": item.whole is not None}

    def judged(self) -> list[dict[str, Any]]:
        """Return the judgements of earlier rounds, which came back through `--tune` or as a source."""
        scheme, entries = self.labels.scheme, []
        for index in sorted(
            self.ends.keys() & self.labels.answers.record[self.labels.by(self.judges)].tolist()
        ):
            item = self._item(index)
            *_, judge = filter(self.judges.__contains__, item.sources)
            labels = item.span_set(scheme, judge)
            # A saved line speaks for all of its item, which other gold beside the judgements may not.
            is_whole = labels and (scheme is Scheme.PLAIN or not labels.unknown)
            if labels and is_whole and item.scope(judge).declared.knows is None:
                entries.append(self.entry(index, chance_of(item.as_document())) | {"spans": labels.spans})
        return entries


def _shown(card: RecordCard) -> dict[str, Any]:
    """Return what the script needs to show an item: its text in pieces, and every labelling of it."""
    edges = [0, *chain.from_iterable(card.offsets or ()), len(card.text)]
    return {
        "number": card.number,
        "direction": direction(card.text),
        # What lies before the first token, that token, what lies before the next, and so on.
        "pieces": [card.text[start:end] for start, end in pairwise(edges)],
        "texts": card.texts and list(card.texts.items()),
        "consensus": card.consensus,
        "answers": list(map(vars, card.labellings)),
    }
