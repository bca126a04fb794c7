"""From several sources' labels to one labelling."""

import logging
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Optional

from allennlp_multisource.api.arguments import python_errors
from allennlp_multisource.api.models import as_model
from allennlp_multisource.api.reading import Names, as_corpus, check_sources, trusted_in, with_truth
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.errors import InputError
from allennlp_multisource.reports.comparison import as_reference, score
from allennlp_multisource.reports.data import LabelScores
from allennlp_multisource.reports.terminal import describe_consensus

if TYPE_CHECKING:
    from allennlp_multisource.aggregators.departures import Departure

logger = logging.getLogger(__name__)


@dataclass(repr=False)
class ConsensusCorpus(Corpus):
    """A `Corpus` whose records have the consensus as their own labels, with an account of it."""

    summary: str = ""
    """What the method did, and why."""
    departures: list["Departure"] = field(default_factory=list)
    """Each place where the consensus overruled a majority, or has a label that no source gave."""
    gold: Optional[LabelScores] = None
    """The scores against `gold`, if that was given. `gold.overall` has precision, recall and F1."""
    description: list[str] = field(default_factory=list)
    """The lines that the command `aggregate` prints."""

    def _details(self) -> list[str]:
        return self.description


@python_errors()
def aggregate(
    corpus: Corpus,
    method: Optional[str] = None,
    tune: Any = None,
    *,
    trusted: Optional[Names] = None,
    gold: Any = None,
    only_given: bool = False,
    model: Any = None,
    crowd_weight: Optional[float] = None,
    **options: Any,
) -> ConsensusCorpus:
    """Infer the true labels from several sources' labels. No gold labels are needed.

    Args:
        corpus: As `read` gives it, or anything that `read` takes.
        method: An aggregator. The default, `auto`, weighs the sources as far as that beats a vote.
        tune: True labels of some records, to learn from. Anything that `read` takes. Each file
            of a list counts, and a later one corrects an earlier one.
        trusted: The sources whose labels are the truth, by name or glob.
        gold: True labels that are only scored against, given as `tune` is.
        only_given: Infer no span or class that no source gave for that record.
        model: A trained model or its path, as one more witness. It goes with `auto` or `bsc`.
        crowd_weight: How much the sources count beside a tagger's `model`; 0.5 by default.
        **options: The arguments of the aggregator.

    Returns:
        The same records in order, each with the consensus as its labels, and with their confidences.

    Examples:
        >>> votes = {"kim": ["joy", "fear"], "lee": ["joy"], "max": ["joy"]}
        >>> aggregate([{"text": "At last!", "annotations": votes}], "majority").to_dicts()[0]["labels"]
        ['joy']
    """
    from allennlp_multisource.aggregators import running  # Numba is slow to import

    corpus, method = as_corpus(corpus), method or "auto"
    _check(corpus, method, model, crowd_weight, bool(options))
    names = trusted_in(corpus, trusted)
    corpus, truths = with_truth(corpus, tune, gold, names)
    labels, chosen = corpus.labels, method
    if model is not None:
        labels, chosen = _witness(model).as_witness(labels, method, crowd_weight)
    result = running.aggregate(labels, chosen, names, options, only_given=only_given, reading=corpus.options)
    if model is None and (unseen := len(labels) - len(result.of_sources.answers.record)):
        logger.warning("warning: records that no annotator labelled, left as they were: %s", f"{unseen:,}")
    summary = result.summary if model is None else f"{method}, guided by the model"
    scores = score(result.of_sources, as_reference(labels, truths)) if truths else None
    kept: dict[str, Any] = {each.name: getattr(corpus, each.name) for each in fields(Corpus)}
    kept.update(records=result.agreed, notes=[*corpus.notes, *filter(None, [summary])])
    return ConsensusCorpus(
        **kept,
        summary=summary or method,
        departures=result.departures,
        gold=scores,
        description=describe_consensus(result, summary or method, scores),
    )


def _check(corpus: Corpus, method: str, model: Any, crowd_weight: Optional[float], has_options: bool) -> None:
    """Raise `InputError` if the corpus has no sources, or the options of `aggregate` do not go together."""
    from allennlp_multisource.aggregators.registry import GUIDED

    check_sources(corpus)
    if model is not None and (has_options or method not in GUIDED):
        raise InputError(
            "--model goes with --method auto or bsc, without the method's own options. Give one or the other."
        )
    if crowd_weight is not None and not (model is not None and 0 <= crowd_weight < float("inf")):
        raise InputError("--crowd-weight needs --model, and a number of at least 0.")


def _witness(model: Any) -> Any:
    """Return a model, or the one at a path, if it can help to find a consensus."""
    if not hasattr(model := as_model(model), "as_witness"):
        raise InputError(
            "A word segmenter or an export has no model of annotators. Give the archive of a tagger that was "
            "trained on this input, or leave --model out."
        )
    return model
