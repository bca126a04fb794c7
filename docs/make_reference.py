"""Write reference.md from the registered classes, and commands.md from the commands' parsers.

    python docs/make_reference.py

A class gives its docstring, without the examples. Its arguments and their defaults come from the constructor,
and their meanings from "name : meaning" lines under `# Parameters`, in its own or a base's docstring.
"""

import argparse
import html
import importlib
import inspect
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from allennlp.common import Registrable

from allennlp_multisource import plugin  # noqa: F401
from allennlp_multisource.aggregators.registry import AGGREGATORS
from allennlp_multisource.cli.main import ALLENNLP_COMMANDS, COMMANDS
from allennlp_multisource.modules.segmentation.word_rules import WordRules
from allennlp_multisource.training.voting import HeadVote

INTRODUCTION = """# Config reference

Every name that a config can give as a `type`, with its arguments and their defaults. "Also" names arguments
explained further up. Aggregators also take `trusted`, the sources whose labels are the truth, and readers
take any [reading option](formats.md#options). `python docs/make_reference.py` writes this page.
"""
COMMANDS_INTRODUCTION = """# Commands

Run each as `allennlp-multisource COMMAND`. Results go to standard output, and messages to standard error.
A repeated option adds up if it takes several values. Any other refuses a second, different value.
`python docs/make_reference.py` writes this page.
"""
TABLE = "| Argument | Meaning |\n|---|---|\n"
READING = "reading the input (detected from its content unless given)"
HEADINGS = {
    "Aggregator": "Aggregators",
    "DatasetReader": "Readers",
    "DataLoader": "Loaders",
    "Vocabulary": "Vocabulary",
    "TokenIndexer": "Indexers",
    "TokenEmbedder": "Embedders",
    "Seq2SeqEncoder": "Encoders",
    "Model": "Models",
    "Head": "Heads",
    "SourceModel": "Source models",
    "Architecture": "Segmenter architectures",
    "Regularizer": "Adaptive losses",
    "Trainer": "Trainer",
    "Phase": "Phases",
    "Supervision": "Supervision",
    "Optimizer": "Optimisation",
    "LearningRateScheduler": "Optimisation",
    "MovingAverage": "Optimisation",
    "Predictor": "Predictors",
}
SUPPLIED_BY_THE_CALLER = {
    *("self", "vocab", "model", "model_parameters", "parameters", "reader", "dataset_reader", "data_path"),
    *("serialization_dir", "data_loader", "validation_data_loader", "frozen", "input_dim", "input_size"),
    *("distributed", "local_rank", "world_size", "ddp_accelerator", "make_encoder", "domain_count"),
    *("instances", "labels", "text_count"),
}
IN_THE_INTRODUCTION = {"trusted"}
AS_IN_ALLENNLP = {"initializer", "use_amp"}


def is_ours(kind: type) -> bool:
    return kind.__module__.startswith("allennlp_multisource.")


@dataclass(frozen=True)
class Entry:
    name: str
    kind: type
    constructor: str = "__init__"

    @property
    def summary(self) -> str:
        paragraphs = inspect.cleandoc(self.kind.__doc__ or "").partition("# Parameters")[0].split("\n\n")
        return " ".join(" ".join(each for each in paragraphs if not each.startswith(">>>")).split())

    @property
    def arguments(self) -> list[inspect.Parameter]:
        """What a config may set. An `optimizer` with no default is the one that a schedule is handed."""
        return [
            each
            for name, each in inspect.signature(getattr(self.kind, self.constructor)).parameters.items()
            if name not in SUPPLIED_BY_THE_CALLER | IN_THE_INTRODUCTION
            and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
            and (name, each.default) != ("optimizer", each.empty)
        ]

    @property
    def meanings(self) -> dict[str, str]:
        """What the class and its bases say of each argument. The nearest wins."""
        found = dict.fromkeys(AS_IN_ALLENNLP, "as in AllenNLP")
        for base in reversed(self.kind.__mro__):
            if not is_ours(base):
                found |= dict.fromkeys(inspect.signature(base.__init__).parameters, "as in AllenNLP")
                continue
            section = inspect.cleandoc(base.__doc__ or "").partition("# Parameters")[2]
            for names, meaning in re.findall(r"^(\w+(?:, \w+)*) : (.+(?:\n +.+)*)", section, re.MULTILINE):
                found |= dict.fromkeys(names.split(", "), " ".join(meaning.split()).rstrip("."))
        return found


def sections() -> dict[str, list[Entry]]:
    """Our classes under their headings, each after the classes that it extends."""
    found: dict[str, list[Entry]] = {heading: [] for heading in HEADINGS.values()}
    found["Aggregators"] = [Entry(name, kind) for name, kind in AGGREGATORS.items()]
    for base, registry in Registrable._registry.items():
        for name, (kind, constructor) in sorted(registry.items(), key=_by_depth):
            if is_ours(kind):
                found[HEADINGS[base.__name__]].append(Entry(name, kind, constructor or "__init__"))
    return found | {"Arguments that are objects": [Entry("vote", HeadVote), Entry("rules", WordRules)]}


def _by_depth(item: tuple[str, tuple[type, object]]) -> tuple[int, str]:
    name, (kind, _) = item
    return sum(map(is_ours, kind.__mro__)), name


def _with_default(argument: inspect.Parameter) -> str:
    if argument.default == () or not isinstance(argument.default, (str, int, float, tuple)):
        return f"`{argument.name}`"
    return f"`{argument.name}={json.dumps(argument.default, separators=(',', ':'))}`"


def _lines(entry: Entry, listed: set[tuple[str, str]], earlier: list[Entry]) -> Iterator[str]:
    """`listed` gathers the section's arguments with their meanings, so that each is explained once."""
    parents = [each for each in earlier if each.arguments and _takes(each) <= _takes(entry)]
    parent = max(parents, key=lambda each: len(each.arguments), default=None)
    inherited = _takes(parent) if parent and len(parent.arguments) > 2 else set()
    by_meaning, repeated = defaultdict(list), [f"those of `{parent.name}`"] if inherited else []
    for argument in entry.arguments:
        meaning = entry.meanings.get(argument.name, "")
        if (_with_default(argument), meaning) not in inherited:
            group = repeated if (argument.name, meaning) in listed else by_meaning[meaning]
            group.append(_with_default(argument))
        listed.add((argument.name, meaning))
    yield f"**`{entry.name}`**: {entry.summary}"
    if by_meaning or repeated:
        yield ""
    for meaning, names in by_meaning.items():
        yield f"- {', '.join(names)}: {meaning}"
    if repeated:
        yield f"- Also {', '.join(repeated)}"


def _takes(entry: Entry) -> set[tuple[str, str]]:
    return {(_with_default(each), entry.meanings.get(each.name, "")) for each in entry.arguments}


def reference() -> str:
    parts = [INTRODUCTION]
    for heading, entries in sections().items():
        listed: set[tuple[str, str]] = set()
        parts.append(f"## {heading}\n")
        parts += ["\n".join(_lines(entry, listed, entries[:at])) + "\n" for at, entry in enumerate(entries)]
    return "\n".join(parts)


def _options(command: str) -> Iterator[tuple[str, str]]:
    """A table's row for each argument of a command, with the heading of its group."""
    parser = argparse.ArgumentParser(add_help=False)
    importlib.import_module(f"allennlp_multisource.cli.{command}").add_arguments(parser)
    for group in parser._action_groups:
        for action in group._group_actions:
            value = action.metavar or ", ".join(action.choices or [action.dest.upper()])
            value = "" if action.nargs == 0 else f"{value}..." if action.nargs in ("+", "*") else value
            name = " ".join(filter(None, [", ".join(action.option_strings), value]))
            meaning = html.escape((action.help or "") % vars(action), quote=False).replace("|", "&#124;")
            yield group.title or "", f"| `{name}` | {meaning} |"


def commands() -> str:
    parts, shared = [COMMANDS_INTRODUCTION], []
    for command, summary in COMMANDS.items():
        parts.append(f"## {command}\n\n{summary[0].upper()}{summary[1:]}.\n")
        if command in ALLENNLP_COMMANDS:
            more = ", and [`--errors FILE`](training.md#scores)" if command == "evaluate" else ""
            parts.append(f"It takes the arguments of `allennlp {command}`{more}.\n")
            continue
        rows = list(_options(command))
        parts.append(TABLE + "".join(f"{row}\n" for group, row in rows if group != READING))
        if reading := [row for group, row in rows if group == READING]:
            shared = shared or reading  # the first command has the usual defaults
            parts[-1] += "".join(f"{row}\n" for row in reading if row not in shared)
            parts.append("It also takes the [reading options](#reading-options).\n")
    return "\n".join([*parts, "## Reading options\n", TABLE + "".join(f"{row}\n" for row in shared)])


PAGES = {"reference.md": reference, "commands.md": commands}

if __name__ == "__main__":
    for name, write in PAGES.items():
        Path(__file__).with_name(name).write_text(write(), "utf-8")
