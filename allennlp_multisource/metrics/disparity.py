"""How far apart two corpora are, by the two measures of the AMTTL paper.

    chi-squared = sum over both corpora and the `top` commonest units w of (o - e)^2 / e
    e_(w, 1)    = N_1 (o_(w, 1) + o_(w, 2)) / (N_1 + N_2)
    agreement   = the number of bigrams among the `top` commonest of both corpora

o is an observed count and N a corpus's size (Kilgarriff and Rose 1998).
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise
from typing import NamedTuple

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.characters import fold
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tokenizing import is_unspaced

Unit = tuple[str, ...]


class Profile(NamedTuple):
    """A corpus's counts. Bigrams are of tokens, which for segmented or raw Chinese are characters."""

    words: Counter[Unit]
    """Empty for unsegmented characters."""
    bigrams: Counter[Unit]

    @classmethod
    def of(cls, corpus: Corpus) -> "Profile":
        """Count a corpus's words and bigrams, with the digits and Latin letters folded."""
        profile = cls(Counter(), Counter())
        for record in corpus.records:
            if record.tokens is None:
                raise InputError(f"{record.origin}: this is a document without tokens. Give sentences.")
            tokens = list(map(fold, record.tokens))
            profile.bigrams.update(pairwise(tokens))
            if corpus.scheme is Scheme.BIES:
                spans = Scheme.BIES.spans(record.tags or [])
                profile.words.update(("".join(tokens[start:end]),) for start, end, _ in spans)
            elif any(len(token) > 1 for token in tokens) or not is_unspaced("".join(tokens)):
                profile.words.update((token,) for token in tokens)
        return profile


class Disparity(NamedTuple):
    """How far apart the corpora named `first` and `second` are."""

    first: str
    second: str
    unit: str
    """What chi-squared counts: words if every corpus has them, else bigrams."""
    chi_squared: float
    chi_squared_per_unit: float
    """Divided by N_1 + N_2: 0 for equal distributions, and at most 1."""
    agreement: int


def commonest(counts: Counter[Unit], top: int) -> list[Unit]:
    """Return the `top` commonest units. Ties go by spelling, so the order of sentences does not matter."""
    return sorted(counts, key=lambda unit: (-counts[unit], unit))[:top]


def chi_squared(first: Counter[Unit], second: Counter[Unit], top: int = 500) -> float:
    """Return the module's chi-squared of two corpora's counts. The higher, the more they differ."""
    both = first + second
    shares = [(counts, counts.total() / both.total()) for counts in (first, second)]
    return sum(
        (counts[unit] - share * both[unit]) ** 2 / (share * both[unit])
        for unit in commonest(both, top)
        for counts, share in shares
    )


def agreement(first: Counter[Unit], second: Counter[Unit], top: int = 500) -> int:
    """Count the units that are among the `top` commonest of both corpora."""
    return len(set(commonest(first, top)) & set(commonest(second, top)))


def compare(profiles: Mapping[str, Profile], top: int = 500) -> Iterator[Disparity]:
    """Yield the disparity of every pair of the named corpora, over their `top` commonest units."""
    for name, profile in profiles.items():
        if not profile.bigrams:
            raise InputError(f"{name}: no sentence has two tokens, so there is nothing to compare. Add text.")
    unit = "words" if all(profile.words for profile in profiles.values()) else "bigrams"
    for first, second in combinations(profiles, 2):
        one, other = getattr(profiles[first], unit), getattr(profiles[second], unit)
        statistic = chi_squared(one, other, top)
        shared = agreement(profiles[first].bigrams, profiles[second].bigrams, top)
        yield Disparity(first, second, unit, statistic, statistic / (one.total() + other.total()), shared)
