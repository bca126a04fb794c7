"""The steps of an export: trace, check, round to eight bits and check again, and wrap in a package."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Optional

from allennlp.models import Model
from allennlp.predictors import Predictor

from allennlp_multisource import __version__
from allennlp_multisource.data.example import Example
from allennlp_multisource.errors import InputError
from allennlp_multisource.export.card import model_card
from allennlp_multisource.export.checking import Outputs, sample_texts, score
from allennlp_multisource.export.graphs import refusal, write_graphs
from allennlp_multisource.export.inputs import registered_name
from allennlp_multisource.export.int8 import quantise
from allennlp_multisource.export.package import MODEL, write_package
from allennlp_multisource.export.weights import share_weights
from allennlp_multisource.files import OutputFolder
from allennlp_multisource.models.archives import load_archive
from allennlp_multisource.models.base import PluginModel
from allennlp_multisource.runtime import exported
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.network import FORMAT_VERSION, MANIFEST
from allennlp_multisource.runtime.schemes import Scheme

logger = logging.getLogger(__name__)
_NOTABLE_COST = 0.3
"""In points of F1 or accuracy."""


def export(
    path: Path,
    output: OutputFolder,
    name: str,
    int8: bool = False,
    dev: Optional[str] = None,
    include_package: Sequence[str] = (),
) -> list[str]:
    """Export an archive as a package, and return a line for each check that it passed.

    Nothing is written unless the export answers as the archive does. Otherwise it raises `InputError`.

    Args:
        path: The archive, or the folder of its run.
        output: The folder to write the package to.
        name: The package's name.
        int8: Round the large weights to bytes.
        dev: A labelled file, on which the archive and the export are both scored.
        include_package: Packages whose classes the archive's config may name.
    """
    archive = load_archive(path, include_package=include_package)
    _check_exportable(archive.model)
    predictor = Predictor.from_archive(archive)
    examples = _dev_set(archive, predictor, dev) if dev else []
    with TemporaryDirectory(prefix="export.") as scratch:
        graphs, package = Path(scratch, "graphs"), Path(scratch, "package")
        graphs.mkdir()
        manifest = {
            "format": FORMAT_VERSION,
            "exported_by": __version__,
            "name": name,
            "measure": "Accuracy" if predictor.space.scheme is Scheme.PLAIN and predictor.is_flat else "F1",
            **write_graphs(predictor.network, graphs),
        }
        draft = _Draft(graphs, package / name / MODEL, manifest)
        checks = _checked(predictor, draft, int8, examples)
        write_package(package, manifest, any(graphs.glob("transformer*.onnx")))
        # Only now, so that the checks do not repeat the archive's warning.
        manifest["learned_from_samples"] = archive.model.learned_from_samples
        draft.write_manifest()
        (package / "README.md").write_text(model_card(manifest, archive, _metrics(path), checks), "utf-8")
        files = {file.relative_to(package).as_posix(): file for file in package.rglob("*") if file.is_file()}
        output.write(files, remove_earlier=True)
    return checks


def _check_exportable(model: Model) -> None:
    """Refuse a model of another package, and one whose prediction is a vote that ONNX cannot hold."""
    if not isinstance(model, PluginModel):
        raise InputError(
            f"The model {registered_name(model, Model)} cannot be exported. "
            "'connet', 'connet_classifier', 'headed' and 'amttl' can."
        )
    if hasattr(model, "vote") and model.vote.value is not None:
        raise InputError(
            f"A model whose heads vote ('{model.vote.value['method']}', from a `vote` phase) cannot be "
            "exported. Train it without that phase, or teach a model that has none with `distil`."
        )


class _Draft:
    """An export that is still being made.

    `graphs` has its files as they were traced, each with its own weights. `folder` gets them as the package
    holds them, with their weights in one file.
    """

    def __init__(self, graphs: Path, folder: Path, manifest: dict[str, Any]) -> None:
        self.graphs, self.folder, self.manifest = graphs, folder, manifest
        self.indexers = [file for file in graphs.iterdir() if file.name.startswith("indexers.")]

    def write_manifest(self) -> None:
        (self.folder / MANIFEST).write_text(json.dumps(self.manifest, indent=1) + "\n", "ascii")

    @contextmanager
    def opened(self) -> Iterator[TextModel]:
        """Put the package's model together from the graphs as they now are, and open it."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        share_weights(self.graphs, self.folder)
        for file in self.indexers:
            shutil.copyfile(file, self.folder / file.name)
        self.manifest["files"] = {file.name: file.stat().st_size for file in sorted(self.folder.iterdir())}
        self.write_manifest()
        model = exported.load(self.folder)
        with closing(model.network):  # type: ignore[type-var]
            yield model


def _checked(predictor: Any, draft: _Draft, int8: bool, dev: Sequence[Example]) -> list[str]:
    """Compare the export with its archive, round it if `int8`, and return the findings as lines.

    Raises `InputError` if the two differ before any rounding.
    """
    texts = sample_texts(predictor)
    expected = Outputs.of(predictor, texts)
    try:
        with draft.opened() as model:
            found = expected.agreement(Outputs.of(model, texts))
    except Exception as error:  # ONNX Runtime's errors have no other class in common
        if not type(error).__module__.startswith("onnxruntime"):
            raise
        raise refusal(predictor._model, error) from error
    summary = f"{found.same} of {found.texts} sample texts get the archive's tags, and no probability differs"
    summary += f" by more than {found.largest_gap:.1g}"
    if not found.is_exact:
        raise refusal(predictor._model, f"{summary}.")
    checks = [f"Checked when exporting: {summary}."]
    if int8 and not any([quantise(graph) for graph in sorted(draft.graphs.glob("*.onnx"))]):  # noqa: C419
        logger.warning(
            "warning: nothing in this model is large enough to gain from --int8, so it stays exact."
        )
        int8 = False
    if not (int8 or dev):
        return checks
    with draft.opened() as model:
        if int8:
            found = expected.agreement(Outputs.of(model, texts))
            hint = "" if dev else " Give --dev to learn what that costs."
            checks.append(f"With int8 weights, {found.same} of them do.{hint}")
        if dev:
            checks.append(_on_dev(draft.manifest["measure"], score(predictor, dev), score(model, dev), int8))
    return checks


def _on_dev(measure: str, before: float, after: float, int8: bool) -> str:
    """Return the line on the archive's score and the export's, and warn if int8 costs much."""
    line = f"{measure} on --dev: {before:.2f} for the archive, {after:.2f} exported"
    if int8 and before - after > _NOTABLE_COST:
        logger.warning(
            "warning: int8 costs this model %.2f points. Consider leaving --int8 out.", before - after
        )
    printed_cost = round(before, 2) - round(after, 2)
    return f"{line}, so int8 costs {printed_cost:.2f}." if int8 else f"{line}."


def _dev_set(archive: Any, predictor: Any, path: str) -> list[Example]:
    """Read the labelled examples of `--dev` as training reads its dev set. They must suit the task."""
    reader = archive.validation_dataset_reader
    reader.options = reader.options.for_other_file()
    examples = [each for each in reader.read_examples(path) if each.references]
    if not examples:
        raise InputError(f"{path}: there are no labels here to score against. Give --dev a labelled file.")
    if (examples[0].record.is_document, examples[0].scheme) != (predictor.classifies, predictor.space.scheme):
        raise InputError(f"{path}: these labels are for another task than the model's. Choose another --dev.")
    return examples


def _metrics(archive: Path) -> dict[str, Any]:
    """Return the metrics that training left beside an archive, or none if the archive has moved."""
    run = archive if archive.is_dir() else archive.parent
    is_its_run = (archive.is_dir() or archive.name == "model.tar.gz") and (run / "metrics.json").is_file()
    return json.loads((run / "metrics.json").read_bytes()) if is_its_run else {}
