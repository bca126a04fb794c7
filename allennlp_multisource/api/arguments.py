"""Errors in Python's terms.

A message is written once, with the flags that the commands have. The functions of `api` turn those into the
names of their own arguments on the way out.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

from allennlp_multisource.corpus.options import CHOICES, ReadOptions
from allennlp_multisource.errors import InputError, Problem

_ARGUMENTS = {
    *(each.name for each in fields(ReadOptions)),
    *("method", "tune", "gold", "only_given", "model", "crowd_weight", "include_package", "limit"),
    *("dev", "vectors", "to", "output", "encoder", "epochs", "learning_rate", "tuned_layers", "target"),
    *("target_text", "for_domain", "archive", "by"),
}
_ENCODERS = ("fast", "accurate", "tuned")
_VALUES = {value for values in CHOICES.values() for value in values} | {"zh", "text", "jsonl", "none", "auto"}
_FLAG = re.compile(
    r"(?<![\w'/-])--(?P<name>[a-z][a-z-]*)(?P<rest>[ =]'(?P<quoted>[^']*)'| (?P<word>[\w.-]*\w))?"
)


def without_flags(message: str) -> str:
    """Spell the flags in a message as Python's arguments.

    >>> without_flags("Add --overlaps longest, or name them with `columns` (--columns).")
    'Add overlaps="longest", or name them with `columns`.'
    >>> without_flags("Rename them (--label-map 'PERSON=PER'), or add --fast to it.")
    'Rename them (label_map={"PERSON": "PER"}), or add encoder="fast" to it.'
    """

    def argument(flag: re.Match[str]) -> str:
        name, rest, value = flag["name"].replace("-", "_"), flag["rest"] or "", flag["quoted"] or flag["word"]
        name = {"for": "for_domain", "from": "archive"}.get(name, name)
        if name in _ENCODERS:
            return f'encoder="{name}"{rest}'
        if name not in _ARGUMENTS:
            return flag[0]
        if flag["quoted"] and "=" in value:
            pairs = ('"{}": "{}"'.format(*pair.partition("=")[::2]) for pair in value.split(","))
            return f"{name}={{{', '.join(pairs)}}}"
        is_value = flag["quoted"] or value in _VALUES or re.fullmatch(r"\w+\.\w+", value or "")
        return f'{name}="{value}"' if is_value else f"`{name}`{rest}"

    return re.sub(r"(`\w+`) \(\1\)", r"\1", _FLAG.sub(argument, message))


def _advice(problem: Problem) -> list[str]:
    """Return the lines to show below a problem, with the call that reads the input in the likeliest way."""
    options = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in problem.options.items()]
    return problem.advice(f"api.read({problem.call}, {', '.join(options)})" if options else None)


@contextmanager
def python_errors() -> Iterator[None]:
    """Reword an `InputError` for a caller in Python. Commands show the original, `with_flags`."""
    try:
        yield
    except InputError as error:
        original = error.with_flags or str(error)
        advice = _advice(error.problem) if error.problem else []
        reworded = InputError("\n".join([without_flags(original), *advice]))
        reworded.problem, reworded.with_flags = error.problem, original
        raise reworded.with_traceback(error.__traceback__) from None
