"""Whether a model must be able to give overlapping spans or several classes."""

import logging
from dataclasses import replace

import numpy as np

from allennlp_multisource.aggregators.running import aggregate
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.options import ReadOptions

logger = logging.getLogger(__name__)
_FEW_INNER_SPANS = 0.01
"""Up to this share of the spans may be nested, and a tagger still suits the labels better."""
_ENOUGH_TO_LEARN = 20
"""A type that mostly overlaps others is worth a model that can give it, from so many examples on."""


def as_learned(corpus: Corpus, options: ReadOptions) -> tuple[Corpus, ReadOptions]:
    """Return a corpus and its reading options without overlaps, if its consensus has hardly any.

    So one annotator's slip does not change the kind of model. Both are returned as they are if overlaps are
    common, or if the model would lose most of one type or class without them.
    """
    labels = corpus.labels
    if labels.task.is_flat or not labels.exclusive:
        return corpus, options
    agreed = aggregate(labels, reading=options, quiet=True).agreed if labels.sources else labels
    inner = int(agreed.is_inner.sum())
    # A flat reading keeps the outer of two spans, and neither of two classes.
    is_lost = agreed.is_nested if labels.task.classifies else agreed.is_inner
    lost, total = (np.bincount(agreed.spans.label, weights) for weights in (is_lost, None))
    if inner > _FEW_INNER_SPANS * len(is_lost) or any((lost >= _ENOUGH_TO_LEARN) & (lost > total / 2)):
        return corpus, options
    if inner:
        logger.warning("warning: labels that overlap another, which are too few to learn: %s", f"{inner:,}")
    return replace(corpus, records=labels.outer()), replace(options, overlaps="longest")
