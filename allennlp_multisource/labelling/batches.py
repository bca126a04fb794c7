"""The next batch for the annotators: what a model has already seen, and what it suggests for new text."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from allennlp.models import Archive

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.predicted import with_prediction
from allennlp_multisource.data.paths import DataPath
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.labelling.selecting import items_of, tokens_in, was_labelled, worth_labelling
from allennlp_multisource.labelling.texts import ready_to_label
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.requests import whole_text

logger = logging.getLogger(__name__)
_DATA_KEYS = ("train_data_path", "validation_data_path", "test_data_path")


def labelled_data(archive: Archive) -> Iterator[Corpus]:
    """Yield the labelled files that a model's config names, as they are today. Warn if one is gone."""
    config, done = archive.config.as_dict(quiet=True), []
    for part in (part for key in _DATA_KEYS if config.get(key) for part in DataPath.parse(config[key])):
        if not part.labels or part.path in done:
            continue
        done.append(part.path)
        disabled = logging.root.manager.disable
        logging.disable(logging.WARNING)  # training has said how they are read
        try:
            corpus = part.corpus(archive.dataset_reader.options)
        except (InputError, OSError) as error:
            corpus, cause = None, error
        finally:
            logging.disable(disabled)
        if corpus is None:
            logger.warning(
                "warning: text that the model learned from may be chosen again, since its data cannot be "
                "read. Name that data with --labelled. The cause: %s",
                cause,
            )
        else:
            yield corpus


def next_batch(
    pool: Corpus,
    predictor: TextModel,
    count: int,
    labelled: Sequence[Record] = (),
    language: str = "en",
) -> list[Record]:
    """Return the `count` texts most worth labelling, the best first, with the model's labels as their own.

    Each comes whole, with all its sentences and its other fields.
    A record without an id is named after its file and its place in the pool.
    """
    named = [
        record if record.id else replace(record, id=f"{_file_of(record)}-{number}")
        for number, item in enumerate(items_of(pool.records), 1)
        if not any(map(was_labelled, item))
        for record in item
    ]
    unlabelled = list(ready_to_label(named, predictor.space.scheme, predictor.classifies, language))
    if not unlabelled:
        raise InputError(
            f"{pool.records[0].origin}: this and every other record of the pool has labels, read as "
            f"{pool.format}. Give text that is not labelled yet; if this is raw text, add --format text."
        )
    seen = [*labelled, *filter(was_labelled, pool.records)]
    items = list(islice(items_of(worth_labelling(unlabelled, predictor, seen)), count))
    chosen = [record for item in items for record in item]
    if not chosen:
        raise InputError(
            "Every text of the pool is labelled already, or is much like one that is. Give new text, or "
            "add --allow-training-text to choose among the texts that the model learned from."
        )
    sizes = (
        len(items),
        len(list(items_of(unlabelled))),
        sum(map(tokens_in, chosen)),
        len(set(map(whole_text, seen))),
    )
    logger.info(
        "Chose %s of %s unlabelled records, with %s tokens, avoiding %s texts that are labelled already",
        *(f"{size:,}" for size in sizes),
    )
    if len(items) < count:
        logger.warning("warning: fewer than %d: the others are much like labelled or chosen text.", count)
    answers = zip(chosen, predictor.tag_records(chosen), strict=True)
    return [
        replace(with_prediction(record, answer, predictor.space.scheme), probabilities=None)
        for record, answer in answers
    ]


def _file_of(record: Record) -> str:
    """Return the name of the file that a record came from, without its folder and suffix."""
    return Path(record.origin.rpartition(":")[0]).stem.strip("<>")
