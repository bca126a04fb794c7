"""What a config may give as `train_data_path`, `validation_data_path` or `test_data_path`.

Choices that belong to one data set (a split, a fraction, dropping overlap) are written beside its
path and not on the reader, so they cannot reach another data set or `evaluate`'s input.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import compress
from pathlib import Path
from typing import Any, Optional, Union

from allennlp.common import Params

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.gold import add_tuning_gold
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.selection import in_split, without_overlap
from allennlp_multisource.data.example import Example
from allennlp_multisource.datasets.locate import locate, sampled_corpus
from allennlp_multisource.documents.names import named
from allennlp_multisource.documents.record import TUNING_GOLD, Record
from allennlp_multisource.errors import InputError

logger = logging.getLogger(__name__)

HELD_OUT_CHOICES = ("text", "only", "exclude", "labelled")


def without_params(value: Any) -> Any:
    """Return a copy of a config's value in which AllenNLP's `Params` are ordinary dicts."""
    if isinstance(value, Params):
        value = value.as_dict(quiet=True)
    if isinstance(value, Mapping):
        return {key: without_params(each) for key, each in value.items()}
    return [without_params(each) for each in value] if isinstance(value, list) else value


def with_options(options: ReadOptions, changes: Mapping[str, Any], also: Any = ()) -> ReadOptions:
    """Return reading options with `changes` made. An unknown name is an error, which lists `also` too."""
    known = [each.name for each in fields(ReadOptions)]
    if unknown := sorted(set(changes) - set(known)):
        raise InputError(f"Unknown data option '{unknown[0]}'. Choose from: {', '.join([*also, *known])}.")
    return replace(options, **changes)


def _paths_in(located: Any) -> list[Path]:
    """Return the paths in one path, a list of them, or a mapping from names to them."""
    if isinstance(located, Path):
        return [located]
    return list(located.values() if isinstance(located, dict) else located)


_RECENT: dict[str, Corpus] = {}


def _read(located: Any, options: ReadOptions) -> Corpus:
    """Read a corpus, or return one of the last three that were read if its files have not changed.

    The splits of one corpus, and the runs in one process, ask for the same one again.
    """
    files = [file for path in _paths_in(located) for file in [path, *path.rglob("*")] if file.exists()]
    stamps = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    key = repr((located, options, stamps))
    _RECENT[key] = _RECENT.pop(key) if key in _RECENT else read_corpus(located, options)
    if len(_RECENT) > 3:
        del _RECENT[next(iter(_RECENT))]
    return _RECENT[key]


@dataclass
class DataPath:
    """One part of a data path: its files, and the choices of which records to read from them."""

    path: Any
    """A file, folder or `corpus:` address; a list of them; or a mapping from names to them."""
    split: Optional[list[float]] = None
    """Keep the records between two fractions of a seeded shuffle of each domain."""
    fraction: Optional[float] = None
    """Short for `split: [0, fraction]`."""
    seed: int = 0
    first: Optional[int] = None
    """Keep only so many records, from the start."""
    drop_overlap_with: list[str] = field(default_factory=list)
    """Leave out the sentences that occur in these files."""
    labels: bool = True
    """False reads the text alone."""
    held_out: str = "text"
    """For the reader's `held_out_domain`: keep it without the right to its labels (`text`), keep
    nothing else (`only`), leave it out (`exclude`), or keep nothing else and learn from it (`labelled`)."""
    options: dict[str, Any] = field(default_factory=dict)
    """Any other key is a reading option for this path alone."""
    tune: Union[str, list[str], None] = None
    """One or several files of gold labels to learn from, for these records or for others."""

    def __post_init__(self) -> None:
        if self.fraction is not None:
            self.split = [0.0, self.fraction]
        if self.split is not None and not (len(self.split) == 2 and 0 <= self.split[0] < self.split[1] <= 1):
            raise InputError(f"{self.path}: a split is two rising fractions like [0, 0.7], not {self.split}.")
        if self.held_out not in HELD_OUT_CHOICES:
            raise InputError(f"{self.path}: held_out is one of {HELD_OUT_CHOICES}, not '{self.held_out}'.")

    @classmethod
    def choices(cls) -> list[str]:
        """Return the keys beside `path` that are no reading options."""
        return [each.name for each in fields(cls) if each.name != "options"]

    @classmethod
    def parse(cls, value: Any) -> list["DataPath"]:
        """Return the parts of a config's value: a path, an object with `path`, or a list of such objects."""
        value = without_params(value)
        if isinstance(value, (list, tuple)):
            if any(isinstance(each, dict) for each in value):
                return [part for each in value for part in cls.parse(each)]
            return [cls(list(value))]
        if not isinstance(value, dict) or "path" not in value:
            return [cls(value)]
        own = {name: value.pop(name) for name in cls.choices() if name in value}
        return [cls(**own, options=value)]

    def _located(self) -> Any:
        """Return `path` in the same shape, with each `corpus:` address as the file that it stands for."""
        if isinstance(self.path, dict):
            return {name: locate(path) for name, path in self.path.items()}
        return [locate(path) for path in self.path] if isinstance(self.path, list) else locate(self.path)

    def sampled_corpora(self) -> set[str]:
        """Return the names of the corpora for which a generated sample is read, since they are absent."""
        return {corpus for corpus in map(sampled_corpus, _paths_in(self._located())) if corpus}

    def _own(self, options: ReadOptions) -> ReadOptions:
        """Return the reader's options with this part's own changes."""
        return with_options(options, self.options, also=self.choices())

    def corpus(self, options: ReadOptions) -> Corpus:
        """Return every record at the path, with the gold of `tune`. It may be shared, so do not change it."""
        corpus = _read(self._located(), self._own(options))
        if self.tune is not None:
            corpus = replace(corpus)
            files = [self.tune] if isinstance(self.tune, str) else self.tune
            add_tuning_gold(list(map(locate, files)), corpus, self._own(options), keep_unmatched=True)
        return corpus

    def read(self, options: ReadOptions, held_out_domain: Optional[str]) -> list[Example]:
        """Return the chosen records as examples. Raises `InputError` if none is left.

        The choices apply in this order: `held_out`, `first`, `drop_overlap_with`, and `split`.
        """
        corpus = self.corpus(options)
        domains = sorted({record.domain for record in corpus.records if record.domain is not None})
        chosen = named(self._own(options).trusted or (), [*corpus.sources, *domains], "trusted")
        trusted = frozenset([*chosen, TUNING_GOLD])
        records = [record for record in self._by_domain(corpus, domains, held_out_domain) if record.length]
        records = records[: self.first]
        name = ", ".join(map(str, self.path)) if isinstance(self.path, (list, dict)) else self.path
        if self.drop_overlap_with:
            others = (_read(locate(path), options) for path in self.drop_overlap_with)
            kept = without_overlap(records, [record for other in others for record in other.records])
            logger.info("%s: left out %d sentences found in other files", name, len(records) - len(kept))
            records = kept
        if self.split is not None:
            records = list(compress(records, in_split(records, self.split[0], self.split[1], self.seed)))
        if not records:
            raise InputError(f"{name}: no record is left to read. Check the file and the choices beside it.")
        if len(records) < len(corpus.records):
            logger.info("%s: using %d of %d records", name, len(records), len(corpus.records))
        withheld = held_out_domain is not None and self.held_out != "labelled"
        return [
            Example(
                record if self.labels else record.without_labels(),
                corpus.scheme,
                held_out=withheld and record.domain == held_out_domain,
                trusted=trusted,
                order=corpus.options.order,
            )
            for record in records
        ]

    def _by_domain(
        self, corpus: Corpus, domains: list[str], held_out_domain: Optional[str]
    ) -> Sequence[Record]:
        """Return the records that the choice `held_out` keeps."""
        if self.held_out == "text":
            return corpus.records
        wanted = self.held_out != "exclude"
        if wanted and held_out_domain not in domains:
            raise InputError(
                f"{self.path}: no domain is called '{held_out_domain}'. "
                f"Set dataset_reader.held_out_domain to one of: {', '.join(domains)}."
            )
        return [record for record in corpus.records if (record.domain == held_out_domain) == wanted]
