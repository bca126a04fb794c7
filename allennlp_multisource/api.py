"""Read, aggregate, load and tag from Python. Only `load` imports AllenNLP, and only for an archive."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Union

from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.gold import add_tuning_gold
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.writing import write_corpus
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.runtime.network import find_export

if TYPE_CHECKING:
    from allennlp_multisource.predictors.base import PluginPredictor
    from allennlp_multisource.runtime.exported import ExportedModel

    Model = Union[PluginPredictor, ExportedModel]


def read(path: Any, **options: Any) -> Corpus:
    """Read a file, a folder or several of them, in any supported format. `options` are `ReadOptions`."""
    return read_corpus(path, ReadOptions(**options))


def aggregate(
    corpus: Corpus, method: Optional[str] = None, tune: Optional[PathLike] = None, **options: Any
) -> Corpus:
    """The same records, each with the consensus of its annotators as its `tags`, and their `confidences`.

    `tune` is a file of true labels to learn from. What `auto` did is the last of the result's `notes`.
    """
    from allennlp_multisource.aggregators import running

    if tune is not None:
        corpus = replace(corpus)
        add_tuning_gold(tune, corpus, corpus.options)
    result = running.aggregate(corpus.records, corpus.scheme, method, **options)
    return replace(corpus, records=result.records, notes=[*corpus.notes, *filter(None, [result.summary])])


def write(corpus: Corpus, path: PathLike, to: Optional[str] = None) -> None:
    """Write one of the formats of `convert --to`, by default as the file's suffix says."""
    write_corpus(corpus.records, path, to, read_from=corpus)


def load(
    archive: PathLike, cuda_device: int = -1, include_package: Sequence[str] = (), **options: Any
) -> "Model":
    """A trained model's predictor, from `model.tar.gz`, the run's folder or an export. `options` go to it.

    An archive's config may name registered classes only, and those of the packages in `include_package`.
    """
    if not Path(archive).exists():  # before the slow import
        raise InputError(f"{archive}: no trained model is there. Give the model.tar.gz that training wrote.")
    if folder := find_export(Path(archive)):
        if cuda_device >= 0 or include_package:
            raise InputError(f"{archive}: an export runs on the CPU and imports no package. Name neither.")
        from allennlp_multisource.runtime import exported  # so that none of the folder's own code runs

        return exported.load(folder, **options)
    from allennlp_multisource.models.archives import load_archive  # noqa: I001
    from allennlp.predictors import Predictor

    return Predictor.from_archive(load_archive(archive, cuda_device, include_package), extra_args=options)
