"""How a table is read, as data that can be shown and stored."""

from collections import Counter
from collections.abc import Sequence
from typing import Optional

from allennlp_multisource.corpus.guessing.names import SKIP, role_of
from allennlp_multisource.documents.findings import listed

ROLES = {
    "id": "id",
    "text": "text",
    "tokens": "tokens",
    "token": "token",
    "sentence": "sentence",
    "position": "position",
    "domain": "domain",
    "annotator": "who answered",
    "status": "whether it was rejected",
    "question": "question",
    "start": "span's start",
    "end": "span's end",
    "label": "label",
    "source": "annotators",
    "answers": "labels by annotator",
    "class": "a yes or no for each class",
    "count": "votes for each class",
    "level": "levels of nested spans",
    "item": "items, with a row for each annotator",
    "native": "also read",
    SKIP: "other columns",
}
"""Each role that a column can have, and how `check` words it."""
LABEL_ROLES = ("label", "source", "answers", "class", "count", "level")


class Plan(dict[str, str]):
    """The role of each column of a table, by its name. `check` prints it, and `init` stores it."""

    def columns(self, *roles: str) -> list[str]:
        """Return the names of the columns that have one of these roles, in the table's order."""
        return [name for name, role in self.items() if role in roles]

    @property
    def is_evident(self) -> bool:
        """Whether every column's name says its role, so that nothing was guessed or left out."""
        is_pair = sorted(self.values()) == ["label", "token"]
        return is_pair or all(
            role in ("native", "answers", "tokens") or role_of(name) == role != SKIP
            for name, role in self.items()
        )

    def __str__(self) -> str:
        parts = {words: listed(self.columns(role), 12) for role, words in ROLES.items()}
        return "; ".join(
            words if words == names else f"{words}: {names}" for words, names in parts.items() if names
        )


def worth_storing(plans: Optional[Sequence[dict[str, str]]]) -> list[dict[str, str]]:
    """Return the plans that a config should hold, which are those that involved a guess.

    A table finds its plan by the names of its columns, so two plans with the same names are both left out.
    """
    uses = Counter(frozenset(plan) for plan in plans or ())
    return [plan for plan in plans or () if uses[frozenset(plan)] == 1 and not Plan(plan).is_evident]
