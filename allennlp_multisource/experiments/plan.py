"""An experiment's description, and the runs that it stands for."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Optional

import _jsonnet

from allennlp_multisource.datasets.locate import uses_sample
from allennlp_multisource.datasets.shipped import config_folder
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike, paths_in, sha256
from allennlp_multisource.files.places import PREFIX

TABLES = Path(__file__).parent / "tables"


def evaluate_jsonnet(path: PathLike, source: Optional[str] = None, /, **arguments: Any) -> Any:
    """Return the value of a jsonnet file, or of `source` as if that were the file's text.

    `arguments` are for a file that is a function. Raises an `InputError` if the jsonnet is malformed.
    """
    codes = {name: json.dumps(value) for name, value in arguments.items()}
    try:
        source = source or Path(path).read_text("utf-8")
        return json.loads(
            _jsonnet.evaluate_snippet(str(path), source, ext_vars=dict(os.environ), tla_codes=codes)
        )
    except (RuntimeError, OSError, UnicodeError) as error:
        raise InputError(f"{path}: {str(error).strip()}") from None


@dataclass
class Row:
    """One method in a table: a config, with what differs from it in this row."""

    name: str
    config: str
    """A file, or the name of a shipped config such as `crowd/concat`."""
    overrides: dict[str, Any] = field(default_factory=dict)
    seeds: Optional[list[int]] = None
    published: str = ""
    """What the paper reports, shown as it is."""
    crowd: Optional[dict[str, Any]] = None
    """Train on a simulated crowd: `gold`, `exclude`, `folds`, `annotators`, and the `fraction` to keep."""
    points: list[dict[str, Any]] = field(default_factory=list)
    """Where the row's score is plotted: each a `panel`, a `series` and an `x`."""
    heatmap: bool = False
    """Plot the mean attention on each source for each held-out domain."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """For a config that is a function."""
    by_domain: dict[str, dict[str, Any]] = field(default_factory=dict)
    """More arguments for each of the table's domains, which is then not held out."""


@dataclass(frozen=True)
class Run:
    """One training: a row's config for one held-out domain and one seed, to be scored on `split`."""

    row: Row
    domain: Optional[str]
    seed: int
    config: dict[str, Any]
    overrides: dict[str, Any]
    split: str

    @property
    def data_paths(self) -> list[str]:
        """The files, folders and `corpus:` addresses that the run's settings name."""
        settings = [*self.config.items(), *self.overrides.items()]
        data = paths_in([self.row.crowd, *(value for key, value in settings if "_data_path" in key)])
        # Any other string may be a folder's name by chance.
        others = (path for path in paths_in([self.config, self.overrides]) if not Path(path).is_dir())
        return sorted({*data, *others})

    @property
    def key(self) -> str:
        """The name of the run's folder. It changes with the run's settings, but not with the row's name."""
        settings = json.dumps([self.config, self.overrides, self.row.crowd, self.split], sort_keys=True)
        addresses = set(re.findall(rf'"({PREFIX}[^"]*)"', settings))
        sampled = any(map(uses_sample, addresses))
        words = [Path(self.row.config).stem, self.domain, f"seed{self.seed}", "sample" * sampled]
        label = re.sub(r"\W+", "_", "_".join(filter(None, words)))
        return f"{label}_{sha256(settings)[:10]}"


@dataclass
class Experiment:
    """A table of results: its rows, and what they share. docs/experiments.md explains the fields."""

    name: str
    rows: list[Row]
    seeds: list[int] = field(default_factory=lambda: [1, 2, 3])
    domains: list[str] = field(default_factory=list)
    columns: list[list[str]] = field(default_factory=list)
    """Pairs of a metric and its heading. The default is the model's main score."""
    reference: Optional[str] = None
    """The row that the others are tested against. The default is the first."""
    outside_bias: bool = False
    """End every run by tuning the bias on O, and report the score without it and with it."""
    overrides: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, inputs: Sequence[str]) -> "Experiment":
        """Read a shipped table by its name, a file with `rows`, or any number of configs."""
        first = TABLES / f"{inputs[0]}.jsonnet"
        first = first if first.is_file() else find_config(inputs[0])
        content = evaluate_jsonnet(first)
        if "rows" not in content:
            return cls("experiment", [Row(str(Path(each).with_suffix("")), each) for each in inputs])
        if len(inputs) > 1:
            raise InputError(f"{first} describes a whole table, so it cannot be combined with other inputs.")
        try:
            rows = [Row(**row) for row in content.pop("rows")]
            experiment = cls(first.stem, rows, **content)
        except TypeError as error:
            raise InputError(
                f"{first}: {error}. See docs/experiments.md for the fields of a table."
            ) from None
        for row in rows:
            beside = first.parent / row.config
            row.config = str(beside) if beside.is_file() else row.config
        return experiment

    def runs(self, split: str = "test") -> list[Run]:
        """Return a run for each row, domain and seed, to be scored on `split`, which is `test` or `dev`."""
        runs = []
        domains: Sequence[Any] = self.domains or [None]
        for row, domain in product(self.rows, domains):
            if row.by_domain and domain not in row.by_domain:
                raise InputError(f"The table has no domain '{domain}'. It has: {', '.join(row.by_domain)}.")
            config = evaluate_jsonnet(
                find_config(row.config), **row.arguments | row.by_domain.get(domain, {})
            )
            phases = config["trainer"].get("phases", [])
            if self.outside_bias and all(phase.get("type") != "outside_bias" for phase in phases):
                phases.append({"type": "outside_bias"})
            overrides = row.overrides | self.overrides
            if domain is not None and not row.by_domain:
                readers = config.keys() & {"dataset_reader", "validation_dataset_reader"}
                overrides |= {f"{reader}.held_out_domain": domain for reader in readers}
            for seed in dict.fromkeys(row.seeds or self.seeds):
                seeded = dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), seed)
                runs.append(Run(row, domain, seed, config, overrides | seeded, split))
        return runs


def shipped_tables() -> list[str]:
    return sorted(path.stem for path in TABLES.glob("*.jsonnet"))


def find_config(name: str) -> Path:
    """Return the file of that name, or else the shipped config, or raise an `InputError`."""
    for path in (Path(name), config_folder() / f"{name}.jsonnet"):
        if path.is_file():
            return path
    raise InputError(
        f"{name}: no such config or table. The shipped tables are: {', '.join(shipped_tables())}."
    )
