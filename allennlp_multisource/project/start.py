"""What `init --from` takes from an archive's config, if the model can go on with the new data."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.project.choices import Choices, model_kind

logger = logging.getLogger(__name__)

MODELS = ("connet", "connet_classifier", "headed", "amttl")
_ENCODERS = {"FrozenTransformer": "accurate", "TunedTransformer": "tuned", "StaticVectors": "vectors"}
_LEFT_BEHIND = (
    "source_model",
    "domain",
    "initializer",
    "pretrained_file",
    "paths",
    "jieba",
    "forced_words",
    "vectors",
)
"""Settings that are not inherited: the new data gets its own method, and any files are in the weights."""


class Start(NamedTuple):
    """The parts of an archive's config that the new config takes over."""

    token_indexers: Optional[object]
    model: object
    choices: Choices
    """The user's choices, changed to those that would give the archive's encoder."""
    head: Optional[Task]
    """What the archive's head predicts, or `None` for a chain and for a segmenter."""

    @classmethod
    def read(cls, archive: Path, corpus: Corpus, choices: Choices) -> "Start":
        """Load an archive, and raise an `InputError` unless its model can go on with the corpus and choices.

        It warns of labels that the model knows and the corpus lacks, since training will unlearn them.
        """
        from allennlp_multisource.models.archives import load_archive

        # Loading it whole shows that its config names nothing that `train` must not import.
        loaded = load_archive(archive, include_package=choices.include_package)
        config, model = loaded.config.as_dict(quiet=True), loaded.model
        kind = config["model"].get("type")
        if kind not in MODELS:
            raise InputError(f"--from {archive}: its model is '{kind}'. Give one of: {', '.join(MODELS)}.")
        task = Task.TAGS if kind == "amttl" else model.head.task
        head = None if kind == "amttl" or hasattr(model, "sources") else task
        was = model_kind(model.space.scheme, task.classifies)
        wanted = model_kind(corpus.scheme, corpus.records[0].is_document)
        if was != wanted:
            raise InputError(f"--from {archive}: this is a {was}, and the input's labels are for a {wanted}.")
        if not corpus.task.is_flat and (head is None or head.is_flat):
            raise InputError(
                f"--from {archive}: this model cannot give the input's overlapping spans or several classes. "
                "Leave --from out."
            )
        if head and (choices.target_text or (choices.for_domain and model.text_field_embedder is None)):
            raise InputError(
                f"--from {archive}: this model cannot go on with --target-text or --for. Leave one out."
            )
        parts = {type(module).__name__: module for module in model.modules()}
        part = next((name for name in _ENCODERS if name in parts), "")
        option: Optional[str] = _ENCODERS.get(part, "fast")
        if option == "tuned" and kind != "amttl" and not _recases(config):
            option = None
        if choices.vectors or choices.kind not in (None, option):
            raise InputError(
                f"--{choices.kind} would have no effect: --from keeps the archive's encoder. "
                "Leave one of them out."
            )
        kept: dict[str, Any] = {option: True} if option else {}
        choices = replace(choices, encoder=getattr(parts.get(part), "model_name", None), **kept)
        language = loaded.dataset_reader.options.language
        if wanted.startswith("tagger") and language != choices.options.language:
            raise InputError(
                f"--from {archive}: it splits text into words by --language {language}. Give that."
            )
        if lost := set(corpus.scheme.labels(model.space.tags)) - corpus.labels.count_types().keys():
            logger.warning(
                "warning: the input has no %s, which the model will unlearn. Give the earlier data too.",
                listed(sorted(lost)),
            )
        return cls(config["dataset_reader"].get("token_indexers"), _portable(config["model"]), choices, head)


def _recases(config: dict[str, Any]) -> bool:
    """Whether a config's transformer reads capitals in title case, as that of `--tuned` alone does."""
    return any(indexer.get("recase") for indexer in config["dataset_reader"]["token_indexers"].values())


def _portable(settings: object) -> object:
    """Return a model's settings without the keys of `_LEFT_BEHIND`, at any depth."""
    if not isinstance(settings, dict):
        return settings
    return {key: _portable(value) for key, value in settings.items() if key not in _LEFT_BEHIND}
