"""A fast model that learns from a slow one's answers, on new text and on the text that it was trained on."""

import logging
import math
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Optional

from allennlp.models import Archive
from allennlp.predictors import Predictor

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.predicted import with_prediction
from allennlp_multisource.corpus.selection import without_overlap
from allennlp_multisource.data.consensus import labels_of
from allennlp_multisource.data.example import SAMPLE_NAMESPACE, Example, names_in
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import FACE_VALUE
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import OutputFolder
from allennlp_multisource.files.progress import progress
from allennlp_multisource.labelling.selecting import tokens_in
from allennlp_multisource.labelling.texts import ready_to_label
from allennlp_multisource.project.choices import Choices
from allennlp_multisource.project.configs import config_for
from allennlp_multisource.project.copies import copy_of, files_of, samples_among
from allennlp_multisource.project.paths import literal
from allennlp_multisource.runtime.batching import chunks
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.training.running import train_config

logger = logging.getLogger(__name__)

TAUGHT, DEV, FORCED = "taught.jsonl", "taught_dev.jsonl", "taught_forced_words.txt"
CONFIG = "config.jsonnet"
RESULTS = ("config.json", "metrics.json", "out.log", "model.tar.gz")
OUTPUTS = (CONFIG, TAUGHT, DEV, FORCED, *RESULTS)
TOKENS_TO_READ = 3_000_000
"""Training ends after about so many, or after three epochs if that is later."""


class Teacher:
    """The slow model, with the data that its run's config names."""

    def __init__(self, archive: Archive) -> None:
        self.archive, self.config = archive, archive.config.as_dict(quiet=True)
        self.predictor = Predictor.from_archive(archive)
        if self.predictor.classifies and archive.model.text_field_embedder is None:
            raise InputError("This classifier counts words, and is fast already. Give a slower model.")
        self.scheme: Scheme = self.predictor.space.scheme

    def examples(self, data_path: Any, training: bool = False) -> list[Example]:
        """Read a data path as the teacher's training did.

        If the teacher was fitted to one domain, the other domains are left out, since their guidelines
        differ.
        """
        reader = self.archive.dataset_reader if training else self.archive.validation_dataset_reader
        examples, model = reader.read_examples(data_path), self.archive.model
        if self.scheme is Scheme.BIES:
            return [each for each in examples if model.domain_id(each.record.domain) == 0]
        domain = model.head.domain
        return [each for each in examples if domain is None or each.record.domain in (domain, None)]

    def own_data(self, key: str) -> list[Example]:
        """Return the examples at a data path of the teacher's config, or none if it cannot be read."""
        try:
            return self.examples(self.config[key], key == "train_data_path") if self.config.get(key) else []
        except (InputError, OSError) as error:
            logger.warning("warning: going on without the teacher's %s. The cause: %s", key, error)
            return []

    def gold(self, dev: Optional[str]) -> list[Record]:
        """Return the wholly labelled records of the file `dev`, or else of the teacher's own dev set."""
        given = self.examples(dev) if dev else self.own_data("validation_data_path")
        gold = list(filter(None, map(_as_gold, given)))
        if dev and not (gold and given[0].scheme is self.scheme):
            raise InputError(
                f"{dev}: there are no gold labels of the teacher's kind here. `check` shows its reading."
            )
        return gold

    def tag(self, records: Sequence[Record]) -> list[Record]:
        """Return the records' texts with the teacher's answers as their labels."""
        return [
            with_prediction(_text_of(record), answer, self.scheme)
            for chunk in chunks(progress(records, "tagging"))
            for record, answer in zip(chunk, self.predictor.tag_records(chunk), strict=True)
        ]

    def best_labels(self, examples: Sequence[Example]) -> list[Record]:
        """Return the examples that have better labels than the teacher alone would give, with those labels.

        They are a text's own if none is missing, or else inferred from its annotators' and the model's.
        """
        crowd = [each for each in examples if each.record.sources and not each.held_out]
        whole = filter(None, (_as_gold(each) for each in examples if not each.record.sources))
        inferred = self.predictor.inferred(labels_of(crowd)) if crowd else ()
        return [*whole, *map(_with_own_labels, inferred)]

    def word_lists(self) -> dict[str, dict[str, Any]]:
        """Return the settings of a segmenter's word lists and raw text, if their files are still there."""
        embedders = self.config["model"]["text_field_embedder"]["token_embedders"]
        kept = {}
        for name, settings in embedders.items():
            if settings.get("type") in ("word_lists", "word_statistics") and settings.get("paths"):
                if all(locate(path).is_file() for path in settings["paths"]):
                    kept[name] = settings
                else:
                    logger.warning("warning: going on without the teacher's %s", listed(settings["paths"]))
        return kept


def _text_of(record: Record) -> Record:
    """Return a record with only its tokens or its text, and what tells which document it is from."""
    text = record.text if record.is_document else None
    return Record(record.tokens, text=text, id=record.id, origin=record.origin, document=record.document)


def _with_own_labels(record: Record) -> Record:
    """Return the record's text and its own labels, without any annotator's."""
    return replace(_text_of(record), tags=record.tags, spans=record.spans, probabilities=record.probabilities)


def _as_gold(example: Example) -> Optional[Record]:
    """Return the example's text with its true labels, or `None` unless every one of them is given."""
    if example.held_out or not (example.has_gold and example.references):
        return None
    record = example.record
    source = (
        None if record.has_own_labels else min(example.trusted.intersection(record.sources), default=None)
    )
    labels = record.span_set(example.scheme, source)
    is_whole = labels is not None and not labels.unknown and record.scope(source) == FACE_VALUE
    return _with_own_labels(record.labelled_by(source)) if is_whole else None


def _training_data(
    teacher: Teacher, text: Sequence[Record], own: Sequence[Example], dev: list[Record]
) -> list[Record]:
    """Return what the student learns from, each text once and none that is in `dev`.

    The teacher's `own` examples keep their labels where those are whole. It tags the others, and the raw
    `text`.
    """
    if any(record.is_labelled for record in text):
        logger.warning(
            "warning: the text has labels, which are not used. If it is raw text, add --format text."
        )
    sentences = ready_to_label(text, teacher.scheme, teacher.predictor.classifies, teacher.predictor.language)
    known = without_overlap(teacher.best_labels(own), dev)
    texts = map(_text_of, [*sentences, *(each.record for each in own)])
    distinct = {tuple(each.tokens or (each.text or "").split()): each for each in texts}
    rest = without_overlap((record for words, record in distinct.items() if words), [*known, *dev])
    if not known and not rest:
        raise InputError("Nothing is left to learn from: the text is all in the dev set. Give other text.")
    logger.info(
        "The teacher is tagging %s sentences; %s more have labels from its own data",
        *(f"{len(each):,}" for each in (rest, known)),
    )
    taught = known + teacher.tag(rest)
    if not teacher.predictor.is_flat:
        taught = [record.with_span_sets(teacher.scheme) for record in taught]
    used = {span.label for each in taught for span in (each.span_set(teacher.scheme) or SpanSet()).spans}
    if lost := set(teacher.predictor.labels) - used:
        logger.warning("warning: the text has no %s, which the student cannot learn", listed(sorted(lost)))
    return taught


def _additions(teacher: Teacher, taught: Sequence[Record], output: OutputFolder) -> str:
    """Return the jsonnet that the student's config adds to `init`'s: its epochs, and any word lists.

    The epochs are as many as it takes to read `TOKENS_TO_READ`. A segmenter also inherits its teacher's
    forced words, which are written to `output`.
    """
    epochs = max(math.ceil(TOKENS_TO_READ / sum(map(tokens_in, taught))), 3)
    lines = [f"trainer+: {{ num_epochs: {epochs} }},"]
    if teacher.scheme is Scheme.BIES:
        rules, lists = teacher.archive.model.rules, teacher.word_lists()
        forced = [output.path / FORCED] if rules.words.value else []
        if forced:
            output.write({FORCED: "".join(f"{word}\n" for word in rules.words.value)})
        lines += [
            f"dataset_reader+: {{ token_indexers+: {literal(dict.fromkeys(lists, 'code_points'))} }},",
            f"model+: {{ text_field_embedder+: {{ token_embedders+: {literal(lists)} }},",
            f"          rules: {literal({'forced_words': forced, 'keep_runs': rules.keep_runs})} }},",
        ]
    return "{" + " ".join(lines) + "}"


def distil(
    teacher: Teacher,
    text: Sequence[Record],
    gold: list[Record],
    folder: Path,
    vectors: Optional[str] = None,
    text_only: bool = False,
) -> None:
    """Write a project to `folder`, with the teacher's answers for `text` as its data, and train it.

    `gold` is the student's dev set. If it is empty, a tenth of the data is held out. `vectors` are static
    word vectors for the student. With `text_only`, the teacher's training data is not used.
    """
    own = [] if text_only else teacher.own_data("train_data_path")
    own_files = files_of(each.record for each in own)
    output = OutputFolder(folder, "distil", [*files_of([*text, *gold]), *own_files, vectors])
    output.check(OUTPUTS)
    if own:
        logger.info("Learning from the teacher's own data too: %s", listed(own_files))
    taught = _training_data(teacher, text, own, gold)
    output.write({name: copy_of(records) for name, records in ((TAUGHT, taught), (DEV, gold)) if records})
    options = ReadOptions(language=teacher.predictor.language, scheme=teacher.scheme.value)
    choices = Choices([folder / TAUGHT], options, folder / DEV if gold else None, fast=True, vectors=vectors)
    samples = samples_among(taught).union(names_in(teacher.archive.model.vocab, SAMPLE_NAMESPACE))
    config = config_for(Corpus(taught, teacher.scheme), choices, _additions(teacher, taught, output), samples)
    output.write({CONFIG: config})
    with tempfile.TemporaryDirectory(dir=folder) as run:
        train_config(folder / CONFIG, run, {"trainer.cuda_device": teacher.predictor.cuda_device})
        output.write({name: Path(run, name) for name in RESULTS})
