"""How a user names sources: in full, or with a glob."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from allennlp_multisource.documents.findings import listed, shown
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.pseudonyms import pseudonym


def matching(patterns: Iterable[str], names: Iterable[str]) -> list[str]:
    """Return the `names` that any pattern gives: in full, by its pseudonym in archives, or as a glob."""
    patterns = list(patterns)
    return [
        name
        for name in names
        if any(each in (name, pseudonym(name)) or fnmatchcase(name, each) for each in patterns)
    ]


def named(patterns: Iterable[str], names: Iterable[str], option: str) -> list[str]:
    """Return the `names` that the patterns give in full or as globs, in the order of the patterns.

    Raises `InputError` for a pattern that gives none. `option` is the one that had it.
    """
    names, chosen = list(names), {}
    for pattern in patterns:
        found = [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]
        if not found:
            remedy = f"Choose from: {listed(names, 20)}" if names else "This input names none"
            cause = f"no annotator or domain is called {shown(pattern)}"
            raise InputError(f"{option}: {cause}. {remedy}.")
        chosen.update(dict.fromkeys(found))
    return list(chosen)
