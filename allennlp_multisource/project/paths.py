"""The data paths of a project's config: each file with the reading options that concern it."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple, Optional

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.gold import add_tuning_gold
from allennlp_multisource.corpus.guessing.plan import worth_storing
from allennlp_multisource.corpus.options import FOR_ROWS_OF_TAGS, ReadOptions
from allennlp_multisource.corpus.raw_sentences import raw_sentences
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.documents.names import matching
from allennlp_multisource.errors import InputError
from allennlp_multisource.project.choices import Choices, domains_of, model_kind
from allennlp_multisource.project.heads import as_learned
from allennlp_multisource.runtime.schemes import Scheme

MOST_RAW_TEXTS = 5000
"""A tagger reads a sample of so many, which keeps the time for them within that of its labels."""


class Dev(NamedTuple):
    """A dev set: its data path as jsonnet, and whether its labels are gold and free of overlaps."""

    path: str
    is_gold: bool
    is_flat: bool


def literal(value: object) -> str:
    """Return a value as jsonnet. A `Path` is made absolute, so that the config trains from any folder."""

    def absolute(path: Path) -> str:  # a link keeps its own name, which may be a source's
        return str(path.absolute() if path.is_symlink() else path.resolve())

    return json.dumps(value, ensure_ascii=False, default=absolute)


def _data_path(paths: Sequence[Path], options: ReadOptions, **more: object) -> str:
    """Return the jsonnet of a data path: the files, the options that are not the defaults, and `more`."""
    defaults = asdict(FOR_ROWS_OF_TAGS)
    defaults["overlaps"] = "keep"  # as in the reader for overlapping labels; the others get flat ones
    given = {name: value for name, value in asdict(options).items() if value != defaults[name]}
    settings = {"path": paths[0] if len(paths) == 1 else paths} | given | more
    return f"{{ {', '.join(f'{name}: {literal(value)}' for name, value in settings.items() if value)} }}"


def input_path(corpus: Corpus, choices: Choices) -> str:
    """Return the data path of the input, with the format and the roles of columns that reading found."""
    if choices.tune is not None:  # on a copy, to meet now any error that training would meet
        add_tuning_gold(choices.tune, replace(corpus), choices.options, keep_unmatched=True)
    one_format = None if "+" in corpus.format else corpus.format
    tune = choices.tune[0] if choices.tune and len(choices.tune) == 1 else choices.tune
    return _data_path(
        choices.inputs,
        replace(choices.options, format=one_format, plan=worth_storing(corpus.options.plan)),
        tune=tune,
    )


def _among(patterns: Optional[Sequence[str]], names: Sequence[str]) -> list[str]:
    """Return those of the patterns that match one of the names."""
    return [each for each in patterns or () if matching([each], names)]


def dev_options(given: ReadOptions) -> ReadOptions:
    """Return how to read a dev set, for an input that is read by `given`."""
    scheme = given.scheme if given.wants_characters or given.scheme == "plain" else None
    return replace(
        given.for_other_file(), scheme=scheme, exclude=None, abstains=None, knows=None, new_texts=False
    )


def dev_path(corpus: Corpus, choices: Choices) -> Optional[Dev]:
    """Read the file of `--dev`, if there is one, and check that its labels suit the corpus.

    The options that name sources or domains hold for it as far as it has them.
    """
    if choices.dev is None:
        return None
    given, own = choices.options, dev_options(choices.options)
    dev, own = as_learned(read_corpus(choices.dev, own), own)
    if not any(record.is_labelled for record in dev.records):
        raise InputError(f"{choices.dev}: there are no labels here. `check` shows how it is read.")
    found, wanted = (model_kind(each.scheme, each.records[0].is_document) for each in (dev, corpus))
    if found != wanted:
        raise InputError(f"{choices.dev}: its labels are for a {found}, and the input's are for a {wanted}.")
    if given.domain_pattern and all(re.search(given.domain_pattern, each.id or "") for each in dev.records):
        own = replace(own, domain_pattern=given.domain_pattern)
    elif choices.for_domain and choices.for_domain not in domains_of(dev):
        own = replace(own, domain=choices.for_domain)
    knows = given.knows or {}
    own = replace(
        own,
        exclude=_among(given.exclude, [*dev.sources, *domains_of(dev)]),
        abstains=_among(given.abstains, dev.sources),
        knows={name: knows[name] for name in _among(list(knows), dev.sources)},
    )
    is_gold = any(record.has_own_labels for record in dev.records)
    return Dev(_data_path([choices.dev], own), is_gold, dev.task.is_flat)


def text_options(corpus: Corpus, given: ReadOptions) -> ReadOptions:
    """Return how to read raw text for a model of the corpus. A scheme has texts split into sentences."""
    scheme = None if corpus.task.classifies else "BIES" if corpus.scheme is Scheme.BIES else "BIO"
    own = replace(FOR_ROWS_OF_TAGS, overlaps="keep", raw_text=True, scheme=scheme)
    return replace(own, encoding=given.encoding, language=given.language)


def target_text_path(path: Path, corpus: Corpus, options: ReadOptions) -> str:
    """Return the data path of `--target-text`. It is read now, to meet any error that training would."""
    own = replace(text_options(corpus, options), scheme=None)
    records = read_corpus(path, own).records
    if records[0].is_document != corpus.task.classifies:
        if corpus.task.classifies:
            raise InputError(
                f'{path}: a classifier adapts to documents. Give JSON Lines or CSV with a "text".'
            )
        own = text_options(corpus, options)
    is_long = not corpus.task.classifies and len(records) > MOST_RAW_TEXTS
    fraction = round(MOST_RAW_TEXTS / len(records), 6) if is_long else None
    return f"{_data_path([path], own, fraction=fraction)} {{ labels: false }}"


def raw_text(path: Path, options: ReadOptions) -> str:
    """Return the jsonnet that gives a segmenter raw text. It is read now, to meet any error early."""
    raw_sentences([path], options.encoding)
    return f"lib.raw_text({literal([path])}, encoding={literal(options.encoding)})"
