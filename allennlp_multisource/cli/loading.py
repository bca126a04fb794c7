"""What the commands that run a trained model share."""

import argparse
from pathlib import Path

from allennlp_multisource.files import PathLike, archive_files
from allennlp_multisource.runtime.model import TextModel
from allennlp_multisource.runtime.network import find_export


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add `--cuda-device` and `--include-package`."""
    parser.add_argument(
        "--cuda-device", type=int, default=-1, metavar="N", help="the GPU's number (default: the CPU)"
    )
    add_package_option(parser)


def add_package_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--include-package",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="import this package, whose classes the model's config may then name",
    )


def load_model(archive: str, arguments: argparse.Namespace) -> TextModel:
    """Open an archive or an export, with the command's `--cuda-device` and `--include-package`."""
    from allennlp_multisource.api import load  # which `label --patterns` need not wait for

    return load(archive, arguments.cuda_device, arguments.include_package)


def model_files(model: PathLike) -> list[Path]:
    """Return the files of an archive, a run or an export, which no output may replace."""
    exported = find_export(Path(model))
    return list(exported.iterdir()) if exported else archive_files(model)
