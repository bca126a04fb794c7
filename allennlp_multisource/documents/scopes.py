"""What a source's labels can say. Every answer is a set of permitted tags.

answer                                 permits
unknown                                every tag
a label                                that tag
a coarse label, such as B-PER          B-person and B-researcher
O, from a source that knows only PER   O and the tags of every other type
O, from a rule that did not fire       every tag
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Optional

from allennlp_multisource.runtime.schemes import OUTSIDE


@dataclass(frozen=True)
class Scope:
    """How to understand one source's labels. The default takes them at face value."""

    knows: Optional[frozenset[str]] = None
    """The entity types that the source's `O` rules out. `None` is all of them, and none is abstention."""
    coarse: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each type or class of the source's own that stands for several, with those."""
    detected: bool = False
    """Whether `knows` was inferred from the labels, where the user declared nothing."""

    @property
    def abstains(self) -> bool:
        """Whether the source is a rule, whose silence denies nothing."""
        return self.knows is not None and not self.knows

    @property
    def declared(self) -> "Scope":
        """This scope without what was only inferred."""
        return Scope(coarse=self.coarse) if self.detected else self

    def fine(self, tag: str) -> list[str]:
        """Return the tags or types that one of the source's stands for: itself, unless it is coarse."""
        prefix = tag[:2] if tag[:2] in ("B-", "I-") else ""
        name = tag[len(prefix) :]
        return [prefix + fine for fine in dict(self.coarse).get(name, (name,))]

    def denies(self, label: str) -> bool:
        """Whether the source's silence says that a type or class is absent. All code asks this method.

        >>> specialist = Scope(knows=frozenset({"PER"}))
        >>> specialist.denies("PER"), specialist.denies("LOC"), Scope().denies("LOC")
        (True, False, True)
        """
        return self.knows is None or any(label == name or label in self.fine(name) for name in self.knows)

    def permitted(self, tag: Optional[str], tags: Sequence[str]) -> list[str]:
        """Return those of `tags` that may be true, if the source answered `tag`.

        >>> Scope(knows=frozenset({"PER"})).permitted("O", ["O", "B-LOC", "B-PER"])
        ['O', 'B-LOC']
        """
        if tag is None:
            return list(tags)
        if tag == OUTSIDE and self.knows is not None:
            return [other for other in tags if other == OUTSIDE or not self.denies(other[2:])]
        meant = self.fine(tag)
        return [other for other in tags if other in meant]

    def to_json(self) -> dict[str, Any]:
        """Return what was declared, as native JSON Lines holds it. Reading makes its inferences again."""
        knows = self.declared.knows
        return {
            **({} if knows is None else {"knows": sorted(knows)}),
            **({"coarse": {name: list(fine) for name, fine in self.coarse}} if self.coarse else {}),
        }

    @classmethod
    def from_json(cls, value: Any) -> "Scope":
        """Return the scope that `to_json` wrote. Raises `ValueError` if `value` has another form."""

        def names(values: Any) -> tuple[str, ...]:
            if not isinstance(values, list) or not all(isinstance(name, str) for name in values):
                raise ValueError(value)
            return tuple(values)

        if not isinstance(value, dict) or value.keys() - {"knows", "coarse"}:
            raise ValueError(value)
        knows, coarse = value.get("knows"), value.get("coarse", {})
        if not isinstance(coarse, dict) or not all(coarse.values()):
            raise ValueError(value)
        return cls(
            None if knows is None else frozenset(names(knows)),
            tuple(sorted((name, names(fine)) for name, fine in coarse.items())),
        )


FACE_VALUE = Scope()
