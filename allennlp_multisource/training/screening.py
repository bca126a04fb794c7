"""Finding the labelled domains whose guidelines clash with the target's, before any training.

Each source gets a *probe*: a logistic regression from the pretrained encoder's vector for a word to its tag,
fitted on that source alone. The probes tag the target's text, and the words that one marks are checked by
*judges*: the target's labels or, without labels, the other sources' probes. A judge *rejects* a word if it
gives the word's type less than three times that type's mean probability. Going by the mean makes a cautious
probe as lenient as a bold one. A source harms if many of its words are rejected by every judge: it marks
what they do not, such as whole noun phrases or user names. One that only marks less is kept.

The encoder is left untrained, so that no probe learns anything from another source's labels.
docs/results/domains.md says how the constants were chosen.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import Any, Optional

import numpy as np
from allennlp.common import FromParams
from allennlp.data import Instance

from allennlp_multisource.corpus.selection import in_split
from allennlp_multisource.data.fields import example_of
from allennlp_multisource.runtime.schemes import OUTSIDE, Scheme
from allennlp_multisource.training.context import Context

logger = logging.getLogger(__name__)

MOST_WORDS = 8000
"""Of each domain, about so many are read."""
FEWEST_WORDS = 30
"""A source whose probe marks fewer is not judged, and judges no other."""
INVERSE_PENALTY = 0.02
"""scikit-learn's `C`, for vectors whose features have the variance 1."""
MOST_REJECTED_BY_ONE, MOST_REJECTED_BY_SEVERAL = 0.5, 0.25
"""Above this share of its words, a source harms. One judge alone rejects more by chance."""
MOST_REJECTED_BY_LABELS = 0.75
"""The target's labels are learned last and mend a milder clash, so such a source is still worth its data."""
HARMS = "harms"
_LINES = {
    "helps": "{name} helps: {judges} reject {rejected:.0%} of what it would mark in the target's text",
    HARMS: "{name} harms, and is left out: {judges} reject {rejected:.0%} of what it would mark in the "
    "target's text",
    "needed": "{name} clashes, but is needed: {judges} reject {rejected:.0%} of what it would mark in the "
    "target's text",
    "unknown": "{name} is kept: in the target's text, there is too little that it and {judges} both mark",
}
"""By verdict."""
Chances = dict[str, np.ndarray]
"""For each type that a source or a judge has, its probability for each of the target's words."""


def _sample(instances: Sequence[Instance]) -> list[Instance]:
    """Return a seeded sample of a domain's instances, with about `MOST_WORDS` words."""
    records = [example_of(each).record for each in instances]
    share = MOST_WORDS / max(sum(record.length for record in records), 1)
    return list(compress(instances, in_split(records, 0, share)))


def _vectors(context: Context, instances: Sequence[Instance]) -> np.ndarray:
    """Return the embedder's vectors for the words of one domain's instances, of shape (words, width).

    Each feature is standardised within the domain, which takes away what all its words have in common.
    """
    from sklearn.preprocessing import StandardScaler  # it is slow to import

    embed = context.model.text_field_embedder
    rows = context.map_batches(instances, "comparing the domains", lambda batch: embed(batch["tokens"]).cpu())
    words = [row[: example_of(each).size] for row, each in zip(rows, instances, strict=True)]
    return StandardScaler().fit_transform(np.concatenate(words))


def _tags(instances: Sequence[Instance]) -> np.ndarray:
    """Return the tags of all words, with an empty string where one is unknown."""
    rows = (next(iter(example_of(each).answers.values())) for each in instances)
    return np.array([tag or "" for row in rows for tag in row])


def _by_type(context: Context, tags: Sequence[str], probabilities: np.ndarray) -> Chances:
    """Add up the probabilities, of shape (words, tags), of each type's `B-` and `I-`."""
    is_plain = context.model.space.scheme is Scheme.PLAIN
    chances: Chances = {}
    for tag, column in zip(tags, probabilities.T, strict=True):
        kind = tag if is_plain or tag == OUTSIDE else tag[2:]
        chances[kind] = chances.get(kind, 0) + column
    return chances


def _probe(context: Context, source: Sequence[Instance], target: np.ndarray) -> Chances:
    """Fit a probe on a source, and apply it to the vectors of the target's words."""
    from sklearn.linear_model import LogisticRegression

    tags = _tags(source)
    known = tags != ""
    if len(set(tags[known])) < 2:
        return {OUTSIDE: np.ones(len(target))}
    probe = LogisticRegression(C=INVERSE_PENALTY, max_iter=300)
    probe.fit(_vectors(context, source)[known], tags[known])
    return _by_type(context, probe.classes_, probe.predict_proba(target))


def _marked(chances: Chances) -> np.ndarray:
    """Return each word's likeliest type."""
    return np.array(list(chances))[np.argmax(list(chances.values()), 0)]


def rejected_share(own: Chances, judges: Sequence[Chances]) -> Optional[float]:
    """Return the share of a source's marked words that every judge rejects, or `None` if it has too few.

    Only the types that some judge has are counted, so a specialist is no evidence against other types.
    """
    marked = _marked(own)
    is_judged, is_accepted = np.zeros((2, len(marked)), bool)
    for judge in judges:
        for kind in judge.keys() - {OUTSIDE}:
            enough = min(3 * judge[kind].mean(), 1 / 3)  # the cap is for common tags, such as nouns
            is_judged |= marked == kind
            is_accepted |= (marked == kind) & (judge[kind] >= enough)
    return float(1 - is_accepted.sum() / is_judged.sum()) if is_judged.sum() >= FEWEST_WORDS else None


class DomainScreening(FromParams):
    """Says of each labelled domain whether it helps a tagger for the target, and leaves out those that harm.

    It needs a pretrained embedder. The least rejected source is always kept, and without the target's labels
    so is one that alone has some type.

    # Parameters

    target : the domain whose labels judge the sources; without one, they judge each other on the raw text
    """

    def __init__(self, target: Optional[str] = None) -> None:
        self.target = target

    def judge(self, context: Context) -> dict[str, dict[str, Any]]:
        """Return each source's `verdict` and the share of its words `rejected`, and log a line on each.

        The verdict is `helps` or `harms`. It is `needed` for a source that is over the limit and is kept all
        the same, and `unknown` if the judges could not tell. The limit is one of three, by who the judges
        are.
        """
        domains: dict[Any, list[Instance]] = defaultdict(list)
        for instance in context.labelled:
            domains[example_of(instance).record.domain].append(instance)
        domains.pop(None, None)
        has_labels = self.target in domains
        text = _sample(domains.pop(self.target, context.unlabelled))
        if not text:
            return {}
        vectors = _vectors(context, text)
        probes = {name: _probe(context, _sample(own), vectors) for name, own in sorted(domains.items())}
        if has_labels:
            tags = _tags(text)
            names = sorted(set(tags) - {""})
            judges = {self.target: _by_type(context, names, (tags[:, None] == names).astype(float))}
        else:
            judges = {
                name: own for name, own in probes.items() if (_marked(own) != OUTSIDE).sum() >= FEWEST_WORDS
            }
        others = {name: [judges[other] for other in judges if other != name] for name in probes}
        shares = {name: rejected_share(probes[name], others[name]) for name in probes}
        lowest = min((share for share in shares.values() if share is not None), default=0)
        by = "the target's labels" if has_labels else "the other sources"
        found: dict[str, dict[str, Any]] = {}
        for name, share in shares.items():
            own_types = set(probes[name]).difference(*(probes[other] for other in probes if other != name))
            limit = MOST_REJECTED_BY_SEVERAL if len(others[name]) > 1 else MOST_REJECTED_BY_ONE
            if has_labels:
                limit = MOST_REJECTED_BY_LABELS
            if share is None:
                verdict = "unknown"
            elif share > max(limit, lowest) and (has_labels or not own_types):
                verdict = HARMS
            else:
                verdict = "needed" if share > limit else "helps"
            found[name] = {"verdict": verdict, "rejected": share}
            logger.info(_LINES[verdict].format(name=name, judges=by, rejected=share))
        return found
