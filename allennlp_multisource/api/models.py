"""Training a model, and loading one. AllenNLP is imported only when it is needed."""

import json
import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Union

from allennlp_multisource.api.arguments import python_errors
from allennlp_multisource.api.reading import as_corpus, write
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.runtime.network import find_export
from allennlp_multisource.runtime.schemes import Scheme

if TYPE_CHECKING:
    from allennlp_multisource.predictors.base import PluginPredictor
    from allennlp_multisource.runtime.exported import ExportedModel

    Model = Union[PluginPredictor, ExportedModel]

ENCODERS = ("fast", "accurate", "tuned")


@python_errors()
def load(
    archive: PathLike, cuda_device: int = -1, include_package: Sequence[str] = (), **options: Any
) -> "Model":
    """Open a trained model.

    Args:
        archive: `model.tar.gz`, the folder of a run or of `train`, or the folder of an export.
        cuda_device: The GPU to use, for an archive.
        include_package: Packages whose classes the archive's config may name. Their code is run.
        **options: The predictor's arguments, such as `domain`.

    Returns:
        A model whose `tag` takes a text or a list of texts.
    """
    path = Path(archive)
    if not path.exists():  # before the slow import
        raise InputError(f"{archive}: no trained model is there. Give the model.tar.gz that training wrote.")
    if folder := find_export(path):
        if cuda_device >= 0 or include_package:
            raise InputError(f"{archive}: an export runs on the CPU and imports no package. Name neither.")
        from allennlp_multisource.runtime import exported  # so that none of the folder's own code runs

        return exported.load(folder, **options)
    from allennlp_multisource.models.archives import load_archive  # noqa: I001
    from allennlp.predictors import Predictor

    return Predictor.from_archive(load_archive(archive, cuda_device, include_package), extra_args=options)


def as_model(model: Any) -> "Model":
    """A model as it is, or the one at a path."""
    return load(model) if isinstance(model, (str, os.PathLike)) else model


@python_errors()
def train(
    corpus: Corpus,
    encoder: Optional[str] = None,
    dev: Any = None,
    output: Optional[PathLike] = None,
    *,
    vectors: Optional[str] = None,
) -> "PluginPredictor":
    """Train the model that suits a corpus, as the commands `init` and `train` do.

    Where the corpus has several sources, the model learns their consensus.

    Args:
        corpus: As `read` or `aggregate` gives it, or anything that `read` takes.
        encoder: `"fast"`, which downloads nothing, `"accurate"` or `"tuned"`. The default is a small
            pretrained transformer, which is downloaded once and fine-tuned.
        dev: Gold labels to choose the epoch and the thresholds on. Without them, a tenth is held out.
        output: A new folder for the project and its run. Without it, nothing stays on disk.
        vectors: Static word vectors in place of an `encoder`: a spaCy pipeline, or a text file.

    Returns:
        The model, as `load` gives it. Its `metrics` are those of training, and `save(path)` keeps it.
    """
    if encoder not in (None, *ENCODERS):
        raise InputError(f"`encoder` cannot be {encoder!r}. Choose from: {', '.join(ENCODERS)}.")
    if output is not None and not _is_new_or_empty(Path(output)):
        raise InputError(f"{output} exists and is not an empty folder. Choose another `output`.")
    corpus = as_corpus(corpus)
    with tempfile.TemporaryDirectory() as scratch:
        run = _run_project(corpus, encoder, vectors, dev, Path(output or scratch))
        model: Any = load(run)
        model.metrics = json.loads((run / "metrics.json").read_bytes())
        model.archive = (run / "model.tar.gz").read_bytes()
    return model


def _is_new_or_empty(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def _run_project(
    corpus: Corpus, encoder: Optional[str], vectors: Optional[str], dev: Any, folder: Path
) -> Path:
    """Write the data and a config for it to `folder`, train, and return the run's folder."""
    from allennlp_multisource.project import Choices, config_for, write_project
    from allennlp_multisource.training.running import train_config

    given = corpus.options
    scheme = None if corpus.scheme is Scheme.BIO or corpus.task.classifies else corpus.scheme.value
    # All other reading options have had their effect, and the records are written as they now are.
    options = ReadOptions(
        language=given.language, scheme=scheme, split_above=given.split_above, trusted=given.trusted
    )
    options = replace(options, max_sentence_length=given.max_sentence_length, max_tags=given.max_tags)
    chosen: dict[str, Any] = {name: encoder == name for name in ENCODERS}
    choices = Choices(folder / "train.jsonl", options, vectors=vectors, **chosen)
    if dev is not None:
        choices.dev = folder / "dev.jsonl"
        reading = {"language": given.language, "scheme": scheme, "label_map": given.label_map}
        write(as_corpus(dev, "dev", **reading), choices.dev)
    write(corpus, folder / "train.jsonl")
    try:
        write_project(folder, config_for(replace(corpus, format="jsonl"), choices))
    except InputError:  # so that the folder can be named again
        for file in choices.files:
            file.unlink()
        raise
    train_config(folder / "config.jsonnet", folder / "run", progress=True)
    return folder / "run"
