"""Very many types or classes. The rarest count as one in the model, and a weighted vote tells them apart.

The model's cost grows with the number of types, and it could learn little about one that is seldom used.
"""

from dataclasses import replace

import numpy as np

from allennlp_multisource.aggregators.auto.constants import FIRST_COST, MOST_CLASSES, MOST_TYPES, RARE_SHARE
from allennlp_multisource.aggregators.consensus import Verdicts
from allennlp_multisource.documents.columns import look_up, rows
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.runtime.schemes import Scheme

_RARE = "(rare)"


def pooled(labels: Labels) -> Labels:
    """Return the labels with one name for all rare types, or as they are if there are not too many.

    A type that a coarse label stands for keeps its name, and the scopes are renamed along with the spans.
    """
    counts = labels.count_types()
    most = MOST_CLASSES if labels.task.classifies else MOST_TYPES
    if len(counts) <= most or not (labels.scheme is Scheme.BIO or labels.task.classifies):
        return labels
    coarse = {name for scope in labels.scopes for own, fine in scope.coarse for name in (own, *fine)}
    least = RARE_SHARE * (1 - most / len(counts)) * counts.total()
    common = np.clip(sum(count >= least for count in counts.values()), 2, most - 1)
    names = {name: _RARE for name, _ in counts.most_common()[common:] if name not in coarse}
    scopes = [
        replace(scope, knows=scope.knows and frozenset(names.get(name, name) for name in scope.knows))
        for scope in labels.scopes
    ]
    return replace(labels, scopes=scopes).renamed(names)


def with_rare_types(verdicts: Verdicts, fewer: Labels, labels: Labels) -> Verdicts:
    """Return the verdicts on the `pooled` labels, `fewer`, with the types of `labels`.

    A span of the pooled type gets the rare type that a trusted source gave it, or else that has the most
    votes, each weighted by its source's agreement with the others. Its chance is at most that type's share
    of the votes there. An entity is dropped if that leaves too little, or no source gave it a rare type.
    """
    poll = labels.poll()
    agreement = poll.per_source(poll.yes * poll.share()[poll.claim]) / poll.per_source(poll.yes).clip(1)
    claims, support = poll.claims, poll.count(poll.yes * agreement[poll.source]).round(6)
    uses = np.bincount(labels.spans.label, minlength=len(labels.types))[claims.label]
    is_common = np.isin(labels.types, fewer.types)[claims.label]
    places = labels.key_of(claims._replace(label=0 * uses))
    ranked = np.lexsort((-uses, -support, poll.ruling != 1, is_common, places))
    distinct, first, place = np.unique(places[ranked], return_index=True, return_inverse=True)
    best = ranked[first]
    share = np.fmax(support[best] / np.bincount(place, support[ranked]), poll.ruling[best]) * ~is_common[best]

    found = look_up(distinct, labels.key_of(verdicts.claims._replace(label=0 * verdicts.label)))
    renumbered = np.array([labels.types.index(name) if name != _RARE else -1 for name in fewer.types])
    label = renumbered[verdicts.label]
    chance = np.where(label < 0, np.minimum(share[found], verdicts.chance), verdicts.chance)
    renamed = verdicts._replace(label=np.where(label < 0, claims.label[best[found]], label), chance=chance)
    is_enough = verdicts.is_kept | (chance > 0) if labels.task.classifies else chance > FIRST_COST
    return rows(renamed, (label >= 0) | ((found >= 0) & is_enough))
