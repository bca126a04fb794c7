"""Write a trained model as a folder that pip installs, and that runs without torch."""

import argparse
import re
import shlex
from pathlib import Path

from allennlp_multisource.cli.loading import add_package_option, model_files
from allennlp_multisource.components import register_components
from allennlp_multisource.errors import InputError
from allennlp_multisource.export.package import check_name, open_folder
from allennlp_multisource.files import show
from allennlp_multisource.runtime.network import find_export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", metavar="ARCHIVE", type=Path, help="model.tar.gz, or the folder of a run")
    add(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=True,
        help="the folder; in one that exists, only an unchanged earlier export is replaced",
    )
    add("--name", help="the package's name (default: DIR's)")
    add("--int8", action="store_true", help="weights of eight bits: faster and smaller, and not quite exact")
    add("--dev", metavar="FILE", help="labelled text on which to score the archive and the export")
    add_package_option(parser)


def run(arguments: argparse.Namespace) -> int:
    archive, output = arguments.archive, arguments.output.resolve()
    name = re.sub(r"[-. ]", "_", output.name) if arguments.name is None else arguments.name
    check_name(name)
    if not archive.exists() or find_export(archive):
        raise InputError(f"{archive}: no archive is there. Give the model.tar.gz that training wrote.")
    folder = open_folder(output, name, [*model_files(archive), arguments.dev])
    register_components()  # first, since it says what to do if AllenNLP is not installed
    from allennlp_multisource.export.exporting import export

    checks = export(archive, folder, name, arguments.int8, arguments.dev, arguments.include_package)
    show(
        [
            *checks,
            f"Install it with: pip install {shlex.quote(str(output))}",
            f"Then: {name}.load().tag(text)",
        ]
    )
    return 0
