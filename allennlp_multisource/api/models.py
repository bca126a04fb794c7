"""Training a model, and loading one. AllenNLP is imported only when it is needed."""

import json
import os
import tempfile
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Union

from more_itertools import always_iterable

from allennlp_multisource.api.arguments import python_errors
from allennlp_multisource.api.reading import as_corpus, trusted_in
from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.corpus.files.in_memory import as_input
from allennlp_multisource.corpus.gold import add_tuning_gold
from allennlp_multisource.documents.record import TUNING_GOLD
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import PathLike
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.network import find_export

if TYPE_CHECKING:
    from allennlp_multisource.predictors.base import PluginPredictor


@python_errors()
def load(
    archive: PathLike, cuda_device: int = -1, include_package: Sequence[str] = (), **options: Any
) -> TextModel:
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


def as_model(model: Any) -> TextModel:
    """Return a model as it is, or load the one at a path."""
    return load(model) if isinstance(model, (str, os.PathLike)) else model


@python_errors()
def train(
    corpus: Any,
    encoder: Optional[str] = None,
    dev: Any = None,
    output: Optional[PathLike] = None,
    *,
    epochs: Optional[int] = None,
    learning_rate: Optional[float] = None,
    device: Union[int, str, None] = None,
    **options: Any,
) -> "PluginPredictor":
    """Train the model that suits a corpus, as the commands `init` and `train` do.

    Where the corpus has several sources, the model learns their consensus.

    Args:
        corpus: As `read` or `aggregate` gives it, or anything that `read` takes.
        encoder: A transformer to fine-tune, as a name on the Hugging Face hub or a folder. Or `"fast"`, which
            downloads nothing, `"accurate"` or `"tuned"`. The default is a small pretrained transformer.
        dev: Gold labels to choose the epoch and the thresholds on. Without them, a tenth is held out.
        output: A new folder for the project and its run. Without it, nothing stays on disk.
        epochs: Passes over the data. By default they are chosen by its size.
        learning_rate: The transformer's, if one is fine-tuned, and else the whole model's.
        device: `"cpu"`, `"cuda"`, `"cuda:1"` or a GPU's number. By default a GPU is used if there is one.
        **options: The other options of `init`: `vectors`, `tuned_layers`, `accurate=True` to freeze a named
            `encoder`, `tune`, `trusted`, `for_domain` (`--for`), `target`, `target_text` (a file, a table or
            a list of texts), `archive` (`--from`) and `include_package`. If `corpus` has not been read yet,
            also the options of `read`.

    Returns:
        The model, as `load` gives it. Its `metrics` are those of training, and `save(path)` keeps it.
    """
    from allennlp_multisource.project import Choices
    from allennlp_multisource.project.copies import write_project_with_data
    from allennlp_multisource.training.running import train_config

    if output is not None and not _is_new_or_empty(Path(output)):
        raise InputError(f"{output} exists and is not an empty folder. Choose another `output`.")
    gpu = _gpu_number(device)
    chosen = {each.name: options.pop(each.name) for each in fields(Choices)[2:] if each.name in options}
    chosen |= {"encoder": encoder and str(encoder), "epochs": epochs, "learning_rate": learning_rate}
    packages = chosen["include_package"] = list(always_iterable(chosen.get("include_package")))
    corpus = _with_gold(corpus, chosen.pop("tune", None), options)
    others = {"dev": dev, "target_text": texts_as_table(chosen.get("target_text"), keeps_gaps=False)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(output or scratch)
        write_project_with_data(folder, corpus, others, chosen)
        run = folder / "run"
        train_config(folder / "config.jsonnet", run, {"trainer.cuda_device": gpu}, progress=True)
        model: Any = load(run, -1 if gpu is None else gpu, packages)
        model.metrics = json.loads((run / "metrics.json").read_bytes())
        model.archive = (run / "model.tar.gz").read_bytes()
    return model


def _is_new_or_empty(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def _gpu_number(device: Union[int, str, None]) -> Optional[int]:
    """Return AllenNLP's `cuda_device`: -1 for the CPU, and `None` to let it choose."""
    import torch

    numbers = {"None": None, "cpu": -1, "-1": -1}
    for number in range(torch.cuda.device_count()):
        numbers |= {"cuda": 0, f"cuda:{number}": number, str(number): number}
    if str(device) not in numbers:
        found = ", ".join(name for name in numbers if name.startswith("c"))
        raise InputError(f"`device` cannot be {device!r}. This machine can train on: {found}.")
    return numbers[str(device)]


def _with_gold(data: Any, tune: Any, options: dict[str, Any]) -> Corpus:
    """Read the data, and add the labels of `tune` to it as one more trusted source."""
    if isinstance(data, Corpus) and (unused := set(options) - {"trusted"}):
        raise InputError(f"`train` has no option `{min(unused)}` for a corpus that has been read already.")
    defaults: dict[str, Any] = {
        "inside_token": "expand",
        "new_texts": "trusted" in options,
    }  # those of `init`
    corpus = replace(as_corpus(data, **defaults | options))
    trusted = trusted_in(corpus, options.get("trusted"))
    if tune is not None:
        add_tuning_gold(as_input(tune, "tune"), corpus, corpus.options, keep_unmatched=True)
        trusted.append(TUNING_GOLD)
    corpus.options = replace(corpus.options, trusted=trusted)
    return corpus


def texts_as_table(data: Any, keeps_gaps: bool = True) -> Any:
    """Return a list or a column of texts as a table, since `read` would take its strings for paths.

    Paths and tables stay as they are. With `keeps_gaps`, a missing text keeps its row, and a column of
    pandas its index.
    """
    if isinstance(data, str) or getattr(data, "ndim", isinstance(data, Sequence)) != 1:
        return data
    if keeps_gaps and hasattr(data, "to_frame"):
        return data.to_frame(data.name or "text")
    texts = [each for each in data if isinstance(each, str)]
    if any(map(os.path.isfile, texts)) or all(map(os.path.exists, texts)):
        return data
    return [{"text": text} for text in (data if keeps_gaps else texts)]
