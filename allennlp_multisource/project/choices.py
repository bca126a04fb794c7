"""What the user asks of `init`. A choice that would have no effect on their data is refused."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Optional, Union

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.datasets.locate import locate
from allennlp_multisource.documents.findings import listed, shown
from allennlp_multisource.documents.names import named
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)

_ADAPTING = (
    "adapting needs one labelling of each text without overlaps, and for a classifier no pretrained encoder"
)
KINDS = ("vectors", "tuned", "accurate", "fast")
"""The options that choose a kind of encoder. With none of them, a transformer is fine-tuned."""


@dataclass
class Choices:
    """The input and the options of `init`, under their names in Python."""

    inputs: Sequence[Path]
    options: ReadOptions
    dev: Optional[Path] = None
    tune: Optional[Sequence[Path]] = None
    for_domain: Optional[str] = None
    """The domain to fine-tune on, with its labels."""
    target: Optional[str] = None
    """The domain to adapt to, without its labels."""
    target_text: Optional[Path] = None
    archive: Optional[Path] = None
    """The trained model to go on from."""
    include_package: Sequence[str] = ()
    """The packages whose classes the archive may name."""
    fast: bool = False
    """Use no pretrained encoder."""
    accurate: bool = False
    """Use a frozen transformer under a BiLSTM."""
    tuned: bool = False
    """Fine-tune a larger transformer."""
    vectors: Optional[str] = None
    """Static word vectors: a spaCy pipeline's name or folder, or a text file."""
    encoder: Optional[str] = None
    """The transformer to use: a name on the Hugging Face hub, or a folder. It may also be one of `KINDS`."""
    tuned_layers: Union[int, str, None] = None
    """How many of the transformer's top layers to train, or `all`."""
    epochs: Optional[int] = None
    learning_rate: Optional[float] = None
    """The transformer's, if one is fine-tuned, and else the whole model's."""

    def __post_init__(self) -> None:
        """Resolve the paths, and raise an `InputError` for options that are wrong whatever the data is."""
        self.inputs = list(map(locate, self.inputs))
        self.tune = self.tune and list(map(locate, self.tune))
        self.dev, self.target_text, self.archive = (
            path and locate(path) for path in (self.dev, self.target_text, self.archive)
        )
        if self.archive and (self.archive / "model.tar.gz").exists():
            self.archive /= "model.tar.gz"
        if self.options.trusted:  # an expert's texts are worth training on, though nobody else has them
            self.options = replace(self.options, new_texts=True)
        if self.encoder in KINDS[1:]:
            setattr(self, self.encoder, True)
            self.encoder = None
        if self.fast + self.accurate + self.tuned > 1:
            raise InputError("Give only one of --fast, --accurate and --tuned.")
        layers = None if self.tuned_layers == "all" else self.tuned_layers
        for option, count in (("--epochs", self.epochs), ("--tuned-layers", layers)):
            if count is not None and not (str(count).isdecimal() and int(count) > 0):
                raise InputError(f"{option} must be a whole number above zero, not {count!r}.")
        rate = self.learning_rate
        if rate is not None and not (isinstance(rate, Real) and 0 < rate < math.inf):
            raise InputError(f"--learning-rate must be a number above zero, such as 5e-5, not {rate!r}.")

    @property
    def kind(self) -> Optional[str]:
        """The one of `KINDS` that was chosen, or `None` for the default encoder."""
        return next((kind for kind in KINDS if getattr(self, kind)), None)

    @property
    def files(self) -> list[Path]:
        """Every file and folder that training will read."""
        return [*self.inputs, *filter(None, (self.dev, self.target_text, *(self.tune or ()), self.archive))]

    def check_files(self) -> None:
        """Raise an `InputError` unless every input is a file or folder that can be read again."""
        for path in self.files:
            if not (path.is_file() or path.is_dir()):
                passing = path.exists() or str(path) == "-"
                cause = "training reads the data again, so save it to a file" if passing else "no such file"
                raise InputError(f"{path}: {cause}.")


def model_kind(scheme: Scheme, documents: bool) -> str:
    """Return the name of the kind of model that gives such labels, for a message."""
    if documents:
        return "classifier"
    return {Scheme.BIO: "tagger", Scheme.PLAIN: "tagger of plain tags", Scheme.BIES: "word segmenter"}[scheme]


def domains_of(corpus: Corpus) -> list[str]:
    return sorted({record.domain for record in corpus.records if record.domain is not None})


def has_crowd(corpus: Corpus, choices: Choices) -> bool:
    """Whether a record may have several sources' labels, so that the model learns their consensus."""
    return len(corpus.sources) > 1 or bool(choices.tune or choices.options.trusted)


def _can_adapt(corpus: Corpus, choices: Choices) -> bool:
    """Whether the model for this data has a use for raw text. Of the classifiers, only tf-idf's has."""
    if has_crowd(corpus, choices) or not corpus.task.is_flat:
        return False
    return not corpus.task.classifies or (choices.kind in (None, "fast") and not choices.encoder)


def adapts(corpus: Corpus, choices: Choices) -> bool:
    """Whether the model will learn from the text of `--target` or `--target-text`."""
    return bool(choices.target or choices.target_text) and _can_adapt(corpus, choices)


def check_choices(corpus: Corpus, choices: Choices) -> None:
    """Raise an `InputError` if no model can be trained on the corpus with these choices.

    It warns of records and labels that training would leave unused.
    """
    where, domains = listed(list(map(str, choices.inputs))), domains_of(corpus)
    labelled = [record for record in corpus.records if record.is_labelled]
    if not labelled:
        raise InputError(f"{where}: there are no labels to train on.")
    if corpus.scheme is Scheme.BIES and corpus.sources:
        raise InputError(
            f"{where}: a word segmenter learns from one labelling, and this has labels by annotator. "
            "Merge them first with `allennlp-multisource aggregate`."
        )
    for option, domain in (("--target", choices.target), ("--for", choices.for_domain)):
        if domain is not None and domain not in domains:
            remedy = f"Its domains are: {listed(domains, 20)}" if domains else "Give a file for each domain"
            raise InputError(f"{option}: {where} has no domain {shown(domain)}. {remedy}.")
        if domain is not None and all(record.domain == domain for record in labelled):
            raise InputError(f"{option} {domain}: no other domain has labels. Leave {option} out.")
    _refuse_what_has_no_effect(corpus, choices)
    named(choices.options.trusted or (), [*corpus.sources, *domains], "--trusted")
    if not has_crowd(corpus, choices) and all(
        record.scope(name).abstains for record in labelled for name in [*record.sources] or record.labellers
    ):
        raise InputError(
            f"{where}: all its labels abstain, so no source is left to say what is not an entity. Add "
            "another source for the same text, or take the unmarked words for O with --knows '*=*'."
        )
    if choices.target and not _can_adapt(corpus, choices):
        logger.warning("warning: --target only leaves that domain's labels out, since %s", _ADAPTING)
    elif not (choices.target or choices.target_text) and (unused := len(corpus.records) - len(labelled)):
        logger.warning("warning: records without labels, which are not learned from: %s", f"{unused:,}")


def _refuse_what_has_no_effect(corpus: Corpus, choices: Choices) -> None:
    """Raise an `InputError` for the first option that was given and would change nothing."""
    segmenter = corpus.scheme is Scheme.BIES
    counts_only = corpus.task.classifies and corpus.records[0].text is None
    is_linear = counts_only or (corpus.task.classifies and choices.fast)
    is_tuned = choices.tuned or (choices.encoder and not choices.accurate)
    with_labels = {record.domain for record in corpus.records if record.is_labelled}
    opinions = len(corpus.sources) + any(record.has_own_labels for record in corpus.records)
    # Each case is a condition, the options that it makes pointless, and the reason with the remedy.
    cases = [
        (not choices.archive, "--include-package", "it is for the archive of --from. Leave it out"),
        (
            choices.accurate or choices.tuned or choices.encoder,
            "--vectors",
            "a transformer has its own. Leave one of them out",
        ),
        (choices.fast, "--encoder", "--fast uses no transformer. Leave one of them out"),
        (not is_tuned, "--tuned-layers", "it is for --tuned and --encoder. Add one of them"),
        (choices.archive, "--tuned-layers --encoder", "--from keeps the archive's encoder. Leave it out"),
        (
            is_linear and not (choices.for_domain or adapts(corpus, choices)),
            "--epochs --learning-rate",
            "a linear model is solved outright. Leave it out",
        ),
        (
            counts_only,
            "--accurate --vectors --tuned --encoder",
            "the input has counts of features, and no text to read. Leave it out",
        ),
        (
            corpus.task is Task.CLASSES and is_linear,
            "--for",
            "a linear model of several classes is fitted once. Leave one of them out",
        ),
        (segmenter, "--vectors", "a word segmenter reads characters, not words. Leave it out"),
        (
            segmenter,
            "--target",
            "a word segmenter takes a labelled domain by --for, or text by --target-text",
        ),
        (
            segmenter and choices.archive,
            "--target-text",
            "--from keeps the archive's inputs. Leave one of them out",
        ),
        (segmenter, "--trusted --tune", "a word segmenter takes all labels as true. Give gold as INPUT"),
        (opinions < 2, "--trusted", "there are no other annotators' labels to overrule. Leave it out"),
        (choices.for_domain not in with_labels, "--for", "that domain has no labels. Use --target for it"),
        (choices.for_domain, "--target", "--for names the target too. Give its text by --target-text"),
        (
            not (segmenter or _can_adapt(corpus, choices)),
            "--target-text" if choices.target in with_labels else "--target --target-text",
            f"{_ADAPTING}. Leave it out",
        ),
    ]
    given = vars(choices) | {"for": choices.for_domain, "trusted": choices.options.trusted}
    for holds, options, reason in cases:
        for option in options.split():
            if holds and given[option[2:].replace("-", "_")]:
                raise InputError(f"{option} would have no effect: {reason}.")
