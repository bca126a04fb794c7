"""A Hugging Face token classifier as a labeller."""

import logging
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Optional

import torch
from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer

from allennlp_multisource.corpus.labels.spellings import (
    SEGMENTATION_TAGS,
    UNTYPED,
    entity_tag,
    to_bies,
    to_bio,
    with_prefix_first,
)
from allennlp_multisource.documents.findings import listed
from allennlp_multisource.documents.record import Record, Tags
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.errors import InputError
from allennlp_multisource.labelling.sources import Labeller
from allennlp_multisource.runtime.batching import BatchLimit
from allennlp_multisource.runtime.pieces import PIECES_A_BATCH, framed
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme

UNNAMED = "LABEL_"
_SPECIAL = re.compile(r"\[\w+\]|</?\w+>|PAD")
_PARTS_OF_SPEECH = {"NOUN", "VERB", "NN", "VB", "N", "V"}

# Most checkpoints hold a pooler that tagging has no use for. Weights that are missing are still reported.
logging.getLogger("transformers.modeling_utils").addFilter(
    lambda entry: "were not used" not in str(entry.msg)
)


def hub_labeller(name: str, cuda_device: int = -1, names: Optional[Mapping[str, str]] = None) -> Labeller:
    """Return a Hugging Face token classifier as a labeller.

    Args:
        name: The model's name on the hub, or its folder. None of its own code is run.
        cuda_device: The GPU's number, or -1.
        names: What its labels `LABEL_0` and so on mean, if it does not say.
    """
    tokenizer, model = _load(name)
    model.to("cpu" if cuda_device < 0 else cuda_device)
    given = [model.config.id2label[number] for number in range(model.config.num_labels)]
    labels = [(names or {}).get(label, label) for label in given]
    if unnamed := [label for label in labels if label.startswith(UNNAMED)]:
        raise InputError(
            f"{name} does not say what {listed(unnamed)} mean. Name them, as in "
            "--label-map LABEL_0=O,LABEL_1=B-PER,LABEL_2=I-PER."
        )
    scheme, tags = _scheme(labels)

    def label(records: Sequence[Record]) -> list[SpanSet]:
        paths = _classify(tokenizer, model, [record.tokens or [] for record in records])
        blank = OUTSIDE if scheme is Scheme.BIO else None
        rows: list[Tags] = [[blank if tag is None else tags[tag] for tag in path] for path in paths]
        if scheme is not Scheme.PLAIN:
            rows = [(to_bio(row, "IO") if scheme is Scheme.BIO else to_bies(row))[0] for row in rows]
        return [SpanSet.of_tags(row, scheme) for row in rows]

    return Labeller(label, scheme, scheme.labels(filter(None, tags)))


def _scheme(labels: list[str]) -> tuple[Scheme, Tags]:
    """Return what kind of tags a model gives, and each as we spell it. A label for padding is unknown.

    `labels` are the model's own names, in the order of its outputs. They are taken for word segmentation if
    all are such tags, for plain tags if none has a prefix and they look like parts of speech or lack an `O`,
    and else for entities.
    """
    words = [label for label in labels if not _SPECIAL.fullmatch(label)]
    turned = with_prefix_first(words)
    if set(words) - {"X"} <= SEGMENTATION_TAGS.keys():
        return Scheme.BIES, list(map(SEGMENTATION_TAGS.get, labels))
    has_prefixes = any(entity_tag(turned.get(label, label)) not in (None, OUTSIDE) for label in words)
    if not has_prefixes and (OUTSIDE not in words or _PARTS_OF_SPEECH.intersection(words)):
        return Scheme.PLAIN, [label if label in words else None for label in labels]
    spelled: dict[str, Optional[str]] = {
        label: entity_tag(turned.get(label, label)) or f"I-{label}" for label in words
    }
    spelled |= {label: entity_tag(f"{label}-{UNTYPED}") for label in "BIESLU" if label in words}
    spelled |= {"0": OUTSIDE, "X": None}  # X is the label of a word's later pieces
    return Scheme.BIO, list(map(spelled.get, labels))


def _load(name: str) -> tuple[Any, Any]:
    """Return a token classifier's tokenizer and model. Raises `InputError` for any other kind of model."""
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        # For any other model, transformers would make up a head with random weights.
        if any(kind.endswith("ForTokenClassification") for kind in config.architectures or ()):
            # Byte-level tokenizers such as RoBERTa's must be told that each word follows a space.
            tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True, trust_remote_code=False)
            if not tokenizer.is_fast:
                raise InputError(
                    f"{name}: its tokenizer cannot trace pieces to words. Choose one that is fast."
                )
            return tokenizer, AutoModelForTokenClassification.from_pretrained(name, trust_remote_code=False)
        cause = f"it is {listed(config.architectures or ['another kind of model'])}"
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
    raise InputError(
        f"{name}: this is neither an archive nor a token classifier ({cause}). "
        "Give a model.tar.gz, or a Hugging Face model such as dslim/bert-base-NER."
    )


def _classify(tokenizer: Any, model: Any, sentences: list[list[str]]) -> list[list[Optional[int]]]:
    """Return the model's label id for each word of each sentence.

    It is that of the word's first piece, in the window where that piece is farthest from an edge. A word
    that the tokenizer drops, such as a control character, gets `None`.
    """
    room = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512) - 2, 512)
    windows = tokenizer(
        [[word.encode(errors="replace").decode() for word in words] for words in sentences],
        is_split_into_words=True,
        truncation=True,
        max_length=room,
        stride=room // 3,
        return_overflowing_tokens=True,
    )

    @torch.no_grad()
    def run(batch: list[list[int]]) -> list[list[int]]:
        arrays = framed(batch, [], [], tokenizer.pad_token_id or 0)
        ids, mask = (torch.from_numpy(each).to(model.device) for each in arrays.values())
        return model(input_ids=ids, attention_mask=mask).logits.argmax(2).tolist()

    pieces = windows["input_ids"]
    answers = BatchLimit(PIECES_A_BATCH, PIECES_A_BATCH).map(run, pieces, map(len, pieces))
    paths: list[list[Optional[int]]] = [[None] * len(words) for words in sentences]
    margins: dict[tuple[int, int], int] = {}
    for window, sentence in enumerate(windows["overflow_to_sample_mapping"]):
        words = windows.word_ids(window)
        for place, (before, word) in enumerate(pairwise([None, *words])):
            margin = min(place, len(words) - 1 - place)
            if word not in (None, before) and margin > margins.get((sentence, word), -1):
                margins[sentence, word], paths[sentence][word] = margin, answers[window][place]
    return paths
