"""Describe what a program or a config can rely on, in whichever version of the package is importable."""

import argparse
import importlib
import inspect
import json
import re

import _jsonnet
from allennlp.common import Registrable

import allennlp_multisource
from allennlp_multisource import plugin  # noqa: F401
from allennlp_multisource.aggregators import AGGREGATORS
from allennlp_multisource.cli.main import ALLENNLP_COMMANDS, COMMANDS
from allennlp_multisource.datasets.shipped import config_folder

PACKAGE = allennlp_multisource.__name__


def _defaults(kind):
    """An archive's config leaves out what had its default, so a default is part of every stored model."""
    given = inspect.signature(kind.__init__).parameters.values()
    return {
        each.name: repr(each.default) if each.default is not each.empty else "required"
        for each in given
        if each.name != "self" and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


def registered():
    found = {
        f"{base.__name__} {name}": _defaults(kind)
        for base, registry in Registrable._registry.items()
        for name, (kind, _) in registry.items()
        if kind.__module__.startswith(PACKAGE)
    }
    return found | {f"Aggregator {name}": _defaults(kind) for name, kind in AGGREGATORS.items()}


def flags(commands=COMMANDS):
    """By command, how many values each flag takes, its choices, and whether it must be given."""
    found = {}
    for command in sorted({*commands} - {*ALLENNLP_COMMANDS}):
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"{PACKAGE}.cli.{command}").add_arguments(parser)
        places = [action for action in parser._actions if not action.option_strings]
        found[command] = {
            flag: [action.nargs, sorted(action.choices or []), action.required and action.nargs != "*"]
            for action in parser._actions
            for flag in action.option_strings or [f"argument {places.index(action) + 1}"]
        }
    return found


def libraries():
    """By file of `lib/`, each field, and the parameters of those that are functions."""
    found = {}
    for path in sorted((config_folder() / "lib").glob("*.libsonnet")):
        listing = (
            f"local it = import {json.dumps(str(path))}; if std.isObject(it) then std.objectFieldsAll(it)"
        )
        fields = json.loads(_jsonnet.evaluate_snippet("", listing)) or []  # a whole file may be a function
        source = re.sub(r"//.*", "", path.read_text("utf-8"))
        found[path.name] = dict.fromkeys(fields)
        for name, given in re.findall(r"^(?:local |  )(\w+)\(([^)]*)\)(?::| =)", source, re.MULTILINE):
            if name in fields:
                given = re.sub(r"\{[^}]*\}|\[[^]]*\]|'[^']*'", "", given)
                found[path.name][name] = " ".join(re.findall(r"(?:^|,)\s*(\w+=?)", given))
    return found
