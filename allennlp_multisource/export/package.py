"""The Python package around an exported model's files."""

import json
import keyword
import re
import shutil
import sys
from collections.abc import Sequence
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path
from typing import Any, Optional

from allennlp_multisource import errors, runtime
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import OutputFolder, PathLike
from allennlp_multisource.runtime.network import find_export

MODEL = "model"
"""The package's folder for the model's own files."""
_TAKEN = {
    *sys.stdlib_module_names,
    "allennlp",
    "allennlp_multisource",
    "numpy",
    "onnx",
    "onnxruntime",
    "spacy",
}
_TAKEN |= {"build", "tokenizers", "torch", "ner", "parser", "sentencizer", "tagger", "textcat"}

_INIT = '''"""An exported model. `load().tag(text)` runs it, and so does `spacy.load`."""

from pathlib import Path

from .errors import InputError
from .runtime import exported

__all__ = ["InputError", "load"]
__version__ = "{version}"


def load(**options):
    """The model. `options` include `threads` and `domain`."""
    if "vocab" in options:  # as `spacy.load` calls it
        from .component import pipeline

        return pipeline(**options)
    return exported.load(Path(__file__).with_name("{model}"), **options)
'''
_COMPONENT = '''"""The model's factory for spaCy, which finds it through an entry point."""

from functools import partial
from pathlib import Path

from .runtime import component

factory = component.register("{name}", Path(__file__).with_name("{model}"))
pipeline = partial(component.pipeline, "{name}", Path(__file__).with_name("meta.json"))
'''
_PROJECT = """[build-system]
requires = ["setuptools>=68"]
build-backend = "setuptools.build_meta"

[project]
name = "{name}"
version = "{version}"
description = "{description}"
readme = "README.md"
requires-python = ">=3.10"
dependencies = {dependencies}

[project.entry-points.spacy_factories]
{name} = "{name}.component:factory"

[project.entry-points.spacy_models]
{name} = "{name}"

[tool.setuptools]
packages = ["{name}", "{name}.runtime", "{name}.{model}"]
package-data = {{ "{name}" = ["meta.json"], "{name}.{model}" = ["*"] }}
"""


def check_name(name: str) -> None:
    """Refuse a package's name that Python cannot import, or that would hide a library or a spaCy factory."""
    if not re.fullmatch(r"[A-Za-z]\w*(?<!_)", name, re.ASCII) or keyword.iskeyword(name):
        raise InputError(f"{name!r} cannot name a Python package. Choose one such as my_tagger with --name.")
    if name.lower() in _TAKEN:
        raise InputError(f"{name!r} is taken by Python, spaCy or a library. Choose another with --name.")


def open_folder(path: Path, name: str, inputs: Sequence[Optional[PathLike]]) -> OutputFolder:
    """Return the folder for the package `name`. An unfit one is refused now, before the slow work."""
    folder = OutputFolder(path, "export", inputs)
    if not folder.has_record and find_export(path):
        raise InputError(
            f"{path}: this holds an exported model, but no record of which files `export` wrote and which "
            "are yours. Earlier releases kept none. Export to a new folder, or delete this one yourself."
        )
    folder.check(["pyproject.toml", "README.md", f"{name}/__init__.py"])
    return folder


def _at_least(library: str) -> str:
    """Return a requirement of at least a library's installed version, which the model was checked with."""
    return f">={'.'.join(version(library).split('.')[:2])}"


def _version() -> str:
    """Return the time in UTC as a version, so that `pip install -U` takes a later export for an upgrade."""
    now = datetime.now(timezone.utc)
    return f"{now.year}.{now.month}.{now.day}.{int(f'{now:%H%M%S}')}"


def write_package(folder: Path, manifest: dict[str, Any], has_transformer: bool) -> None:
    """Write all of the package but the model's files and its card: the metadata, and a copy of `runtime`.

    The package must install without this one, so it lists only what `runtime` imports, and the tokenizers of
    its language. `meta.json` lets `spacy.load` open it.
    """
    name = manifest["name"]
    description = f"A {manifest['task']} exported by allennlp-multisource"
    spacy = f"{_at_least('spacy')},<4"
    extra = f"[{manifest['language']}]" if manifest["language"] in ("ja", "ko", "th") else ""
    needs = ["numpy", "onnxruntime>=1.19", f"spacy{extra}{spacy}"]
    needs += ["pyvi"] * (manifest["language"] == "vi")
    needs += [f"tokenizers{_at_least('tokenizers')}"] * has_transformer
    fields = {"name": name, "version": _version(), "description": description}
    # English is the reader's default, and is not what a segmenter reads.
    language = (
        "xx" if (manifest["task"], manifest["language"]) == ("segmenter", "en") else manifest["language"]
    )
    texts = {"pyproject.toml": _PROJECT, f"{name}/__init__.py": _INIT, f"{name}/component.py": _COMPONENT}
    for file, text in texts.items():
        (folder / file).write_text(
            text.format(**fields, model=MODEL, dependencies=json.dumps(needs)), "utf-8"
        )
    meta = fields | {"lang": language, "spacy_version": spacy}
    (folder / name / "meta.json").write_text(json.dumps(meta, indent=2) + "\n", "utf-8")
    (folder / name / "runtime").mkdir()
    for source in Path(runtime.__file__).parent.glob("*.py"):
        shutil.copyfile(source, folder / name / "runtime" / source.name)
    shutil.copyfile(errors.__file__, folder / name / "errors.py")
