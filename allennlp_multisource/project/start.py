"""What `init --from` takes from an archive's config, if the model can go on with the new data."""

import logging
from pathlib import Path
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.errors import InputError
from allennlp_multisource.project.choices import Choices, task_of
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)

MODELS = ("connet", "connet_classifier", "amttl")
_ENCODERS = {"FrozenTransformer": "--accurate", "TunedTransformer": "--tuned", "StaticVectors": "--vectors"}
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
"""The new data has a method of its own, and what these read from files is in the weights by now."""


class Start(NamedTuple):
    token_indexers: Optional[object]
    model: object
    encoder: str
    """The option of `init` that would give its encoder."""

    @classmethod
    def read(cls, archive: Path, corpus: Corpus, choices: Choices) -> "Start":
        from allennlp_multisource.models.archives import load_archive

        # Loading it whole shows that its config names nothing that `train` must not import.
        loaded = load_archive(archive, include_package=choices.include_package)
        config, model = loaded.config.as_dict(quiet=True), loaded.model
        kind = config["model"].get("type")
        if kind not in MODELS:
            raise InputError(f"--from {archive}: its model is '{kind}'. Give one of: {', '.join(MODELS)}.")
        was = task_of(model.space.scheme, kind == "connet_classifier")
        wanted = task_of(corpus.scheme, corpus.records[0].is_document)
        if was != wanted:
            raise InputError(f"--from {archive}: this is a {was}, and the input's labels are for a {wanted}.")
        parts = {type(module).__name__ for module in model.modules()}
        encoder = next((option for part, option in _ENCODERS.items() if part in parts), "--fast")
        if choices.vectors or choices.encoder not in (None, encoder):
            raise InputError(
                f"{choices.encoder} would have no effect: --from keeps the archive's encoder. "
                "Leave one of them out."
            )
        language = loaded.dataset_reader.options.language
        if wanted.startswith("tagger") and language != choices.options.language:
            raise InputError(
                f"--from {archive}: it splits text into words by --language {language}. Give that."
            )
        used = {tag for each in corpus.records for tags in each.references for tag in tags if tag is not None}
        if lost := set(model.space.tags) - set(corpus.scheme.complete(used)):
            logger.warning(
                "warning: the input has no %s, which the model will unlearn. Give the earlier data too.",
                listed(sorted({tag[2:] if corpus.scheme is Scheme.BIO else tag for tag in lost})),
            )
        return cls(config["dataset_reader"].get("token_indexers"), _portable(config["model"]), encoder)


def _portable(settings: object) -> object:
    if not isinstance(settings, dict):
        return settings
    return {key: _portable(value) for key, value in settings.items() if key not in _LEFT_BEHIND}
