"""The options that commands share: what to read, and how to read it."""

import argparse
from dataclasses import fields
from typing import Any

from allennlp_multisource.cli.parser import as_dict
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.guessing.formats import FORMATS
from allennlp_multisource.corpus.options import CHOICES, ReadOptions
from allennlp_multisource.corpus.reading import read_corpus


def _label_map(text: str) -> dict[str, str]:
    """Parse `OLD=NEW,...`, the value of `--label-map`."""
    pairs = [pair.partition("=") for pair in text.split(",")]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise argparse.ArgumentTypeError("write OLD=NEW pairs with commas, as in PERSON=PER,MISC=O")
    return as_dict((old.strip(), new.strip()) for old, _, new in pairs)


def _knows(text: str) -> dict[str, tuple[str, ...]]:
    """Parse `NAME=TYPE,...`, the value of `--knows`."""
    name, _, types = text.rpartition("=")
    if not name or not types.strip():
        raise argparse.ArgumentTypeError("write NAME=TYPE,TYPE, as in gazetteer=LOC,ORG")
    return {name: tuple(kind.strip() for kind in types.split(","))}


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """Add INPUT, and all that says how to read it."""
    parser.add_argument(
        "input", nargs="+", metavar="INPUT", help="files, folders or archives; - is standard input"
    )
    add_truth_options(parser, "--trusted")
    add_read_options(parser)


_TRUTH_OPTIONS = {
    "--trusted": ("NAME", "a source or a file of INPUT whose labels are the truth"),
    "--tune": ("FILE", "true labels of a few records, to learn from"),
    "--gold": ("FILE", "true labels of some or all records, used only for scoring"),
}


def add_truth_options(parser: argparse.ArgumentParser, *flags: str, required: bool = False) -> None:
    """Add some of the options that give true labels: `--trusted`, `--tune` and `--gold`."""
    for flag in flags:
        value, summary = _TRUTH_OPTIONS[flag]
        parser.add_argument(
            flag, action="append", metavar=value, required=required, help=f"{summary}; may be repeated"
        )


_OPTIONS: dict[str, Any] = {
    "format": ("NAME", ", ".join(sorted(FORMATS))),
    "encoding": ("NAME", "for files that are not UTF-8, such as gbk, big5 or cp1252"),
    "columns": ("NAMES", "a name for each column, _ to skip one: token,_,tag or token,kim,lee"),
    "text_field": (
        "NAME,...",
        "the key or column of the text or tokens, or of several texts; a.b.0 reaches into JSON",
    ),
    "label_field": (
        "NAME,...",
        "the key, column, question or layer of the labels; several keys or columns are annotators",
    ),
    "annotator_field": ("NAME", "the key or column that names the annotator"),
    "id_field": ("NAME", "the key or column that identifies an item"),
    "question": ("NAME", "which of an input's several questions to read"),
    "scheme": ("NAME", f"the input's tag scheme: {', '.join(CHOICES['scheme'])}"),
    "language": ("CODE", "the language whose spaCy tokenizer splits text into words"),
    "files_are": "what the files or subfolders stand for",
    "columns_are": "what several columns of labels stand for",
    "rows_are": "annotators, if each column is an item, as in a survey",
    "class_separator": ("TEXT", "what separates several classes in one cell, or none"),
    "repeats": "what it means when an annotator has several rows for one document",
    "unfinished": "also read unfinished work from INCEpTION or Argilla",
    "domain": ("NAME", "the domain of every record"),
    "domain_pattern": ("REGEX", "finds the domain in each record's id, as its first group"),
    "label_map": (
        "OLD=NEW,...",
        "rename labels; O removes an entity type; SOURCE:OLD=NEW|NEW permits either, for that source",
    ),
    "exclude": ("NAME", "leave a source out; NAME may be a glob"),
    "abstains": ("NAME", "this source's O is no opinion, as a rule's is"),
    "knows": ("NAME=TYPE,...", "this source's O rules out only these types"),
    "order": ("CLASS,...", "ratings from lowest to highest; none if numbers are only names"),
    "skip_bad_records": "go on past bad records, and say where they are",
    "new_texts": "accept a trusted file that shares no text with the others",
    "inside_token": "what to do with a span that starts or ends inside a token",
    "overlaps": "keep all overlapping spans and several classes, or flatten them",
    "empty_labels": "what a record without labels means in doccano, in brat, or in gold",
    "split_above": ("N", "split a text with spans into sentences above this many tokens"),
    "max_line_length": ("N", "refuse a line of more characters"),
    "max_sentence_length": ("N", "refuse a sentence of more tokens"),
    "max_tags": ("N", "refuse an input with more different tags"),
    "max_expanded_mb": ("N", "refuse compressed files that unpack to more megabytes"),
}
"""The help of each field of `ReadOptions`, after a name for its value unless it is a switch or a choice."""
_TYPES = {"label_map": _label_map, "knows": _knows}


def add_read_options(parser: argparse.ArgumentParser, **defaults: Any) -> None:
    """Add an option for each field of `ReadOptions`. `defaults` overrule the fields' own."""
    group = parser.add_argument_group("reading the input (detected from its content unless given)")
    for name, summary in _OPTIONS.items():
        default = defaults.get(name, getattr(ReadOptions, name))
        settings: dict[str, Any] = {}
        if isinstance(summary, tuple):
            settings["metavar"], summary = summary
            settings["type"] = int if isinstance(default, int) else _TYPES.get(name)
        elif name in CHOICES:
            settings["choices"] = CHOICES[name]
        else:
            settings["action"] = "store_true"
        if name in ("label_field", "exclude", "abstains"):
            settings["action"] = "append"
        if default:
            summary += f" (default: {default})"
        group.add_argument(f"--{name.replace('_', '-')}", default=default, help=summary, **settings)


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    """Return the reading options among a command's arguments. Any that it lacks keep their defaults."""
    given = {field.name: getattr(arguments, field.name, None) for field in fields(ReadOptions)}
    given["label_field"] = given["label_field"] and dict.fromkeys(given["label_field"])
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})


def read_input(arguments: argparse.Namespace) -> Corpus:
    """Read a command's INPUT with its reading options."""
    return read_corpus(arguments.input, read_options(arguments))
