"""AllenNLP's `train`, `evaluate` and `predict`, with the plugin loaded and a summary in place of the log."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from allennlp_multisource.cli.loading import add_package_option
from allennlp_multisource.cli.parser import Parser
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import is_standard_output, show, write_file


@contextmanager
def _file_for_standard_output() -> Iterator[str]:
    """Yield the name of a temporary file, whose content is printed afterwards.

    AllenNLP would make a file called `-`, and would empty the file behind `/dev/stdout`.
    """
    with tempfile.TemporaryDirectory() as folder:  # Windows cannot open a temporary file a second time
        (path := Path(folder, "output")).touch()
        yield str(path)
        write_file("-", path.read_bytes())


def _parse(command: str, words: list[str]) -> argparse.Namespace:
    """Read AllenNLP's arguments for a command with our parser, and import the plugins as AllenNLP does."""
    from allennlp.commands import ArgumentParserWithDefaults, Subcommand
    from allennlp.common.plugins import import_plugins

    class ParserWithDefaults(Parser, ArgumentParserWithDefaults):
        pass

    commands = ParserWithDefaults("allennlp-multisource").add_subparsers()
    parser = Subcommand.by_name(command)().add_subparser(commands)
    add_package_option(parser)
    if command == "evaluate":
        parser.add_argument("--errors", metavar="FILE", help="write the wrong labels, as CSV or JSON Lines")
    arguments = parser.parse_args(words)
    import_plugins()
    return arguments


def describe_run(folder: Path, remark: str = "") -> list[str]:
    """Return the lines that say where a finished run's model and log are, and what it scored.

    `remark` follows each score. By default, a score that is not against gold says so.
    """
    metrics = json.loads((folder / "metrics.json").read_bytes())
    lines = [f"Model:  {folder / 'model.tar.gz'}", f"Log:    {folder / 'out.log'}"]
    for prefix, name in (("best_validation_", "Dev:"), ("test_", "Test:")):
        if (score := metrics.get(f"{prefix}score")) is None:
            continue
        kind = "accuracy" if metrics.get(f"{prefix}accuracy") == score else "F1"
        against = "single annotators' labels" if f"{prefix}source-fit" in metrics else None
        if name == "Dev:":
            against = metrics.get("validation_against", against)
        caveat = f", which is agreement with {against}. Only gold labels can measure true accuracy."
        lines.append(f"{name:7} {kind} {100 * score:.2f}{remark or (caveat if against else '')}")
    return lines


def run(command: str, words: list[str]) -> int:
    """Run one of AllenNLP's commands with the words that follow its name, and return the exit status."""
    from allennlp_multisource import plugin  # noqa: I001
    from allennlp.common.checks import ConfigurationError
    from allennlp.common.util import import_module_and_submodules

    from allennlp_multisource.cli.evaluation import summarised
    from allennlp_multisource.compat.terminal import quiet_terminal
    from allennlp_multisource.compat.untrusted import registered_names_only
    from allennlp_multisource.experiments.plan import evaluate_jsonnet
    from allennlp_multisource.training.running import own_logging

    arguments = _parse(command, words)
    arguments.include_package.append(plugin.__name__)  # for the processes of a distributed run
    for package in arguments.include_package:
        import_module_and_submodules(package)
    if command == "train" and Path(arguments.param_path).is_file():
        evaluate_jsonnet(Path(arguments.param_path))  # for its message if the config is malformed
    try:
        with own_logging(), quiet_terminal(), ExitStack() as stack:
            if command != "train":
                stack.enter_context(registered_names_only(arguments.include_package))
            if command == "evaluate":
                stack.enter_context(summarised(arguments))
            for name in ("output_file", "predictions_output_file"):
                if getattr(arguments, name, None) and is_standard_output(getattr(arguments, name)):
                    setattr(arguments, name, stack.enter_context(_file_for_standard_output()))
            arguments.func(arguments)
    except ConfigurationError as error:
        raise InputError(str(error)) from None
    if command == "train" and not arguments.dry_run:
        show(describe_run(Path(arguments.serialization_dir)))
    return 0
