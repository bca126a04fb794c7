"""A config as a plain jsonnet file that imports nothing, with a comment on each part.

The recipes live in `training_config/lib/` alone. `init` puts a config together from them, evaluates it, and
writes the result out here, so that a project shows every setting and needs no library.
"""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

_WIDTH = 110
_KEYWORDS = """assert else error false for function if import importbin importstr in local null self super
tailstrict then true""".split()  # noqa: SIM905
"""Jsonnet's own words, which need quotes to be keys. A user's source or label may have such a name."""
_FIRST = """type name path dataset_reader validation_dataset_reader train_data_path validation_data_path
datasets_for_vocab_creation vocabulary model data_loader validation_data_loader trainer text_field_embedder
encoder head source_model""".split()  # noqa: SIM905
"""These keys come first, in the order in which data goes through training. The others are sorted."""
_COMMENTS = {
    "dataset_reader": "How a file becomes instances. The manual's reference explains each `type`.",
    "token_indexers": "How words become numbers. Each feeds the embedder of the same name.",
    "notice_scopes": "A source's silence says nothing about the labels that it never gives.",
    "held_out_domain": "This domain's text is adapted to, and its labels are never learned from.",
    "train_data_path": "Your data, with the options that it is read by.",
    "validation_data_path": "The labels that the best epoch is chosen on.",
    "vocabulary": "`recurring` keeps a word only if two distinct texts have it, so no text can be read back.",
    "token_embedders": "Each gives every token a vector, and the vectors are joined.",
    "model_name": "A model on the Hugging Face hub, or a folder. The indexer and the embedder name the same.",
    "top_layers": "How many layers are trained; null trains every weight. More may score better.",
    "jieba": "Its dictionary helps much, and needs `pip install jieba`. `paths` takes lists of your terms.",
    "forced_words": "Files of words that always come out whole.",
    "encoder": "Reads the vectors in context. `pass_through` leaves that to a transformer.",
    "head": "What is predicted: overlapping `spans`, one `class` or several `classes`.",
    "source_model": "`pooled` is one output layer for all sources, and `matrix` is ConNet's, one for each.",
    "data_loader": "How instances are put into batches.",
    "trainer": "Without a `validation_data_path`, a tenth of the data is held out to score on.",
    "drop_seen_dev": "Whether dev records that are also training data are left out of the score.",
    "screening": "First each source domain is tried on the target, and one that would harm is left out.",
    "validation_fraction": "Nothing is held out, since the target has too few labels to score on.",
    "phases": "The steps of training, in order. Each keeps its best epoch.",
    "supervision": "The labels that this phase learns from.",
    "patience": "Stop after so many epochs without a better score.",
}
"""The comment that goes above the first use of each key."""


def plain_config(settings: dict[str, Any], title: str, model_comment: str) -> str:
    """Return jsonnet that gives `settings`. Its first line is the comment `title`."""
    lines = _lines(settings, "", "", _COMMENTS | {"model": model_comment})
    return f"// {title}\n" + "\n".join(lines).removesuffix(",") + "\n"


def _items(settings: dict[str, Any]) -> list[tuple[str, Any]]:
    """Return the settings in the order in which they are written."""
    keys = [key for key in _FIRST if key in settings] + sorted(settings.keys() - set(_FIRST))
    return [(key, settings[key]) for key in keys]


def _label(key: str) -> str:
    """Return a key as it stands before its value, in quotes only if jsonnet needs them."""
    is_bare = re.fullmatch(r"[a-z_][a-z_0-9]*", key) and key not in _KEYWORDS
    return f"{key if is_bare else _one_line(key)}: "


def _one_line(value: Any) -> str:
    """Return a value as jsonnet on one line, however long."""
    if isinstance(value, dict) and value:
        return "{ " + ", ".join(_label(key) + _one_line(each) for key, each in _items(value)) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_one_line, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _has_comments(value: Any, comments: Mapping[str, str]) -> bool:
    """Whether a key at any depth of the value is to get a comment, which needs a line of its own."""
    if isinstance(value, dict):
        return any(key in comments or _has_comments(each, comments) for key, each in value.items())
    return isinstance(value, list) and any(_has_comments(each, comments) for each in value)


def _lines(value: Any, label: str, indent: str, comments: dict[str, str]) -> Iterator[str]:
    """Write a value on one line if it fits and needs no comment, and else a line for each of its parts.

    A comment is taken out of `comments` when it is written, so that each stands once.
    """
    line, inner = f"{indent}{label}{_one_line(value)},", indent + "  "
    if not isinstance(value, (dict, list)) or (len(line) <= _WIDTH and not _has_comments(value, comments)):
        yield line
    elif isinstance(value, list):
        yield f"{indent}{label}["
        for each in value:
            yield from _lines(each, "", inner, comments)
        yield f"{indent}],"
    else:
        yield f"{indent}{label}{{"
        for key, each in _items(value):
            comment = comments.pop(key, "")
            yield from textwrap.wrap(
                comment, _WIDTH, initial_indent=f"{inner}// ", subsequent_indent=f"{inner}// "
            )
            # A data path's keys are users' names for labels and sources, which our comments are not about.
            yield from _lines(each, _label(key), inner, {} if key.endswith("_data_path") else comments)
        yield f"{indent}}},"
