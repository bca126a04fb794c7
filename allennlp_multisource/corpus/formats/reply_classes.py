"""The class in a language model's answer: a few bare words, or a key of its JSON."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any, Optional

from allennlp_multisource.corpus.formats.base import OpenFile
from allennlp_multisource.corpus.formats.json_values import Object, is_strings
from allennlp_multisource.corpus.formats.quotes import quotes
from allennlp_multisource.corpus.formats.replies import answer_in, json_in
from allennlp_multisource.corpus.guessing.asking import the_question
from allennlp_multisource.corpus.guessing.names import ENTITY_KEYS, hints
from allennlp_multisource.corpus.guessing.thresholds import LONGEST_CLASS
from allennlp_multisource.corpus.labels.spellings import UNTYPED

_BARE = re.compile(r"[\s*\"`]*(?:(\w+)\**:\** )?[\s*\"`]*([^\n:\[{]+?)[\s*\"`.]*")


def classes_in(reply: Any) -> Object:
    """Return the parts of an answer that could be classes, by their keys. Bare words have the key `answer`.

    >>> classes_in("**Travel.**"), classes_in("Topic: travel"), classes_in('{"label": 2, "why": null}')
    ({'answer': 'Travel'}, {'Topic': 'travel'}, {'label': 2})
    """
    value = None
    with suppress(ValueError):
        value = answer_in(reply)
    if isinstance(value, str):
        bare = _BARE.fullmatch(value) if len(value.split()) <= LONGEST_CLASS + 1 else None
        value = {bare[1] or "answer": bare[2]} if bare else json_in(value)
    elif isinstance(value, list) and value is not reply and len(value) == 1:  # the arguments of a tool call
        return classes_in(value[0])
    return (
        {key: part for key, part in value.items() if _is_class(key, part)} if isinstance(value, dict) else {}
    )


def _is_class(key: str, value: Any) -> bool:
    """Whether a value is short enough for a class, or is a list of classes under a key that says so."""
    if is_strings(value):
        return _is_named(key)
    return isinstance(value, (str, int)) and 0 < len(str(value).split()) <= LONGEST_CLASS


def _is_named(key: str) -> bool:
    """Whether a key, such as `label` or `topic`, says that it holds a class."""
    return bool(hints(key) & {"label", "subject"}) and key not in ENTITY_KEYS


def class_question(replies: list[Any], opened: OpenFile) -> Optional[str]:
    """Return the key under which most answers give a class, or `None` if they give entities."""
    answers = [(classes_in(reply), quotes(reply)) for reply in replies]
    for classes, entities in answers:
        if any(each.certain and each.type not in (*classes, UNTYPED) for each in entities or ()):
            return None
    understood = sum(bool(classes) or entities is not None for classes, entities in answers)
    uses = Counter(key for classes, _ in answers for key in classes if "aside" not in hints(key))
    usual = [key for key in uses if 2 * uses[key] > understood]
    return the_question([key for key in usual if _is_named(key) or (key.islower() and uses[key] > 1)], opened)
