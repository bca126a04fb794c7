"""The encoder that `init` gives a model, and how much of a transformer it has time to train."""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.vector_files import is_installed, read_vectors
from allennlp_multisource.errors import InputError
from allennlp_multisource.project.choices import Choices
from allennlp_multisource.project.paths import literal
from allennlp_multisource.project.transformers import (
    FROZEN,
    SMALL,
    SMALL_FOR_DOCUMENTS,
    TUNED,
    Candidates,
    Transformer,
    choose,
    named_transformer,
)
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tokenizing import document_words

if TYPE_CHECKING:
    from allennlp_multisource.modules.embedders.tuning_cost import Size

logger = logging.getLogger(__name__)

TUNING_BATCH, TUNING_STEPS = 16, 400
OPERATIONS = 82e12
"""What the default may spend: about ten minutes of two cores without bfloat16.

It is a count and not a time, so that the same data gives the same model on any machine.
"""


class Encoder(NamedTuple):
    expression: str
    """Jsonnet: one of the encoders in `lib/encoders.libsonnet`."""
    note: str
    """What it is, for a comment in the config."""
    batch_size: int


def _batch_size(corpus: Corpus, largest: int, least: int = 2) -> int:
    """Small batches give a small corpus enough steps in an epoch."""
    return min(max(len(corpus.records) // 60, least), largest)


def within_budget(size: "Size", lengths: list[int], batch_size: int) -> tuple[int, int]:
    """Return how many top layers to train, and for how many epochs, on texts of these lengths in words.

    Given time, all layers take about 500 steps, in 3 to 20 epochs: in 200 steps a tagger may learn nothing.
    With more text, epochs are cut down to two, then the lower half of the layers is frozen, and then the
    second epoch goes.
    """
    wanted = min(max(math.ceil(480 * batch_size / len(lengths)), 3), 20)
    half = max(size.depth // 2, 1)
    plans = [(size.depth, epochs) for epochs in range(wanted, 1, -1)]
    plans += [(layers, 2) for layers in range(size.depth - 1, half - 1, -1)]
    plans += [(layers, 1) for layers in range(size.depth, half - 1, -1)]
    affordable = (plan for plan in plans if size.operations(lengths, *plan, batch_size) <= OPERATIONS)
    return next(affordable, plans[-1])


def _announce_time(operations: float, epochs: int) -> None:
    import torch

    from allennlp_multisource.modules.embedders.tuning_cost import duration, operations_a_second

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    where = "GPU" if device.type == "cuda" else f"CPU (threads: {torch.get_num_threads()})"
    time = duration(operations / operations_a_second(device))
    logger.info("Training should take %s on this %s, plus scoring. Epochs: %d.", time, where, epochs)


def _transformer(candidates: Candidates, corpus: Corpus, choices: Choices) -> Transformer:
    """Return the transformer that was named, or else the one of the candidates that suits the text."""
    if choices.encoder:
        return named_transformer(choices.encoder)
    chosen = choose(candidates, corpus, "zh" if corpus.scheme is Scheme.BIES else choices.options.language)
    logger.info("It will download %s once (%d MB). With --fast, nothing is downloaded.", *chosen[:2])
    return chosen


def frozen_arguments(corpus: Corpus, choices: Choices) -> str:
    """Return the jsonnet arguments of a recipe with a frozen transformer."""
    transformer = _transformer(FROZEN, corpus, choices)
    return f"{literal(transformer.name)}, depth={transformer.depth}"


def tuning_arguments(corpus: Corpus, choices: Choices) -> tuple[str, int]:
    """Return the jsonnet arguments of a recipe that fine-tunes a transformer, and its batch size.

    `--tuned` trains two thirds of the layers for about 400 steps, whatever that costs, and the default trains
    what `within_budget` allows. The user's own layers, epochs and rate overrule both. It logs the time.
    """
    from allennlp_multisource.modules.embedders.tuning_cost import Size

    labelled = (record for record in corpus.records if record.is_labelled)
    lengths = [len(record.tokens or document_words(record.text or "")) for record in labelled]
    small = SMALL_FOR_DOCUMENTS if corpus.task.classifies else SMALL
    name, _, depth, width = _transformer(TUNED if choices.tuned else small, corpus, choices)
    times_default = max(depth * width / (6 * 768), 1)  # a larger transformer needs a lower rate
    if choices.tuned:
        batch_size = _batch_size(corpus, TUNING_BATCH)
        layers = math.ceil(2 * depth / 3)
        epochs = min(max(math.ceil(TUNING_STEPS * TUNING_BATCH / len(lengths)), 3), 20)
    else:
        # Long texts come in smaller batches, so that there are still steps enough.
        by_length = max(600 * len(lengths) // sum(lengths), 2)
        batch_size = min(_batch_size(corpus, TUNING_BATCH, least=4), by_length)
        # Whoever names a larger transformer has time for it, so it is trained as long as the default is.
        layers, epochs = within_budget(Size(depth, int(width / times_default**0.5)), lengths, batch_size)
    top_layers = None if choices.tuned_layers == "all" else int(choices.tuned_layers or layers)
    if top_layers and top_layers > depth:
        raise InputError(f"--tuned-layers: {name} has only {depth} layers.")
    epochs = choices.epochs or epochs
    _announce_time(Size(depth, width).operations(lengths, top_layers, epochs, batch_size), epochs)
    rate = choices.learning_rate or round(1e-4 / times_default, 6)
    return f"{literal(name)}, top_layers={literal(top_layers)}, epochs={epochs}, lr={rate}", batch_size


def pace(choices: Choices) -> str:
    """Return what `--epochs` and `--learning-rate` add to a phase that fine-tunes no transformer."""
    epochs = f"num_epochs: {choices.epochs}," if choices.epochs else ""
    rate = f"optimizer+: {{ lr: {choices.learning_rate} }}," if choices.learning_rate else ""
    return f"{{ {epochs} {rate} }}"


def _vectors(name: str) -> str:
    width = read_vectors(name, most_numbers=100_000).vectors.shape[1]
    where = name if is_installed(name) else Path(name).expanduser()
    return f"vectors({literal(where)}, width={width})"


def encoder_for(corpus: Corpus, choices: Choices, is_headed: bool) -> Encoder:
    """Return the encoder of a tagger or a classifier. `is_headed` says that the model is `headed`.

    The result has the encoder's jsonnet, a sentence on it for the config's comment, and the size of a batch.
    Without any option it is a small transformer that is fine-tuned.
    """
    record = corpus.records[0]
    if record.is_document and not is_headed:
        recipe, note = "tfidf", "Words and pairs of words, by rarity."
    elif record.is_document and (choices.fast or record.text is None):
        return Encoder("lib.encoders.linear", "A logistic regression over words and their parts.", 128)
    elif choices.vectors:
        recipe = "vectors()" if choices.archive else _vectors(choices.vectors)
        note = "Static word vectors, which the archive will hold."
    elif choices.fast:
        recipe = "scratch"
        note = (
            "Vectors of words and characters, learned from your data alone. Without --fast, `init` gives a "
            "transformer, which is usually more accurate."
        )
    elif choices.accurate:
        recipe = f"transformer({frozen_arguments(corpus, choices)})"
        note = "A frozen transformer, downloaded once, under a small BiLSTM."
    else:
        arguments, batch_size = tuning_arguments(corpus, choices)
        recipe = f"lib.encoders.tuned({arguments}, recase={literal(choices.tuned)})"
        return Encoder(recipe, "A transformer, downloaded once and fine-tuned.", batch_size)
    return Encoder(f"lib.encoders.{recipe} {{ training+: {pace(choices)} }}", note, _batch_size(corpus, 32))
