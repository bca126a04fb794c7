"""The encoder that `init` gives a model."""

import logging
import math
from pathlib import Path
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.vector_files import is_installed, read_vectors
from allennlp_multisource.project.choices import Choices
from allennlp_multisource.project.paths import literal

logger = logging.getLogger(__name__)

TRANSFORMERS = {"en": "google-bert/bert-base-cased", "zh": "google-bert/bert-base-chinese"}
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
TO_TUNE = {"en": "FacebookAI/roberta-base", "zh": TRANSFORMERS["zh"]}
MULTILINGUAL_TO_TUNE = "FacebookAI/xlm-roberta-base"
TUNED_LAYERS, TUNING_BATCH, TUNING_STEPS = 8, 16, 400


class Encoder(NamedTuple):
    expression: str
    note: str
    largest_batch: int = 32


def _vectors(name: str) -> str:
    width = read_vectors(name, most_numbers=100_000).vectors.shape[1]
    where = name if is_installed(name) else Path(name).expanduser()
    return f"lib.encoders.vectors({literal(where)}, width={width})"


def tuning_arguments(corpus: Corpus, choices: Choices) -> str:
    """Those of `tuned` in the configs' library. It also says how long they will take to train with."""
    import torch

    from allennlp_multisource.modules.embedders.tuning_cost import duration, epoch_seconds

    lengths = [record.length for record in corpus.records if record.is_labelled]
    layers = None if choices.tuned_layers == "all" else int(choices.tuned_layers or TUNED_LAYERS)
    epochs = min(max(math.ceil(TUNING_STEPS * TUNING_BATCH / len(lengths)), 3), 20)
    if choices.archive is None:
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        where = "GPU" if device.type == "cuda" else f"CPU (threads: {torch.get_num_threads()})"
        time = duration(epochs * epoch_seconds(lengths, device, layers))
        logger.info("Training should take %s on this %s, for %d epochs, plus scoring.", time, where, epochs)
    return f"top_layers={literal(layers)}, epochs={epochs}"


def encoder_for(corpus: Corpus, choices: Choices, option: Optional[str]) -> Encoder:
    """`option` is the one of `init` that asks for it, which with `--from` is the archive's."""
    transformer = (
        f"lib.encoders.transformer({literal(TRANSFORMERS.get(choices.options.language, MULTILINGUAL))})"
    )
    if corpus.records[0].is_document:
        return Encoder("lib.encoders.tfidf", "Words and pairs of words, weighted by rarity.")
    if option == "--accurate":
        return Encoder(transformer, "A frozen transformer, downloaded once. Faster: lib.encoders.scratch")
    if option == "--tuned":
        name = literal(TO_TUNE.get(choices.options.language, MULTILINGUAL_TO_TUNE))
        return Encoder(
            f"lib.encoders.tuned({name}, {tuning_arguments(corpus, choices)})",
            "A fine-tuned transformer, downloaded once.",
            TUNING_BATCH,
        )
    if option == "--vectors":
        expression = _vectors(choices.vectors) if choices.vectors else "lib.encoders.vectors()"
        return Encoder(expression, "Static word vectors, which the archive will hold.")
    return Encoder("lib.encoders.scratch", f"Nothing to download. More accurate: {transformer}")
