"""What `tag` and `segment` share: texts in, one line out for each, in flat memory."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, Optional

from tqdm import tqdm

from allennlp_multisource.cli.loading import add_model_options
from allennlp_multisource.corpus import raw_texts
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.raw_texts import RawText
from allennlp_multisource.corpus.tables.opening import tables_in
from allennlp_multisource.corpus.writers.suffixes import open_output
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import is_standard_output
from allennlp_multisource.runtime.batching import CHARACTERS_A_CHUNK, chunks
from allennlp_multisource.runtime.requests import text_field_in
from allennlp_multisource.runtime.results import Prediction, json_line, with_id

_TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet"}


def add_stream_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the model, the input with the options that say what one text is, and `-o`."""
    add = parser.add_argument
    add("archive", metavar="ARCHIVE", help="model.tar.gz, the folder of a run, or what `export` wrote")
    add(
        "input",
        metavar="INPUT",
        nargs="?",
        help="one text a line, a table, or a folder with one text a file (default: standard input)",
    )
    add("-o", "--output", metavar="OUT", help="default: standard output")
    add(
        "--text-field",
        metavar="NAME",
        help="the table's key or column of text (default: text or sentence); for a pair, NAME,NAME",
    )
    add("--id-field", metavar="NAME", help="the key or column of the ids (default: id, if there is one)")
    add("--whole", action="store_true", help="INPUT is one text, however many lines it has")
    add("--encoding", metavar="NAME", help="the input's encoding, if it is not UTF-8 or UTF-16")
    add_model_options(parser)


def reads_lines(arguments: argparse.Namespace) -> bool:
    """Whether each line of the input is a text, and not each row of a table or each file."""
    return not (arguments.text_field or arguments.whole or Path(arguments.input or "-").is_dir())


def _text_column(path: Optional[str], encoding: Optional[str]) -> Optional[str]:
    """Return the field of text in a file that is named as a table, if that is evident.

    It is the column called `text` or `sentence`, or the text within the `data` of Label Studio's tasks.
    """
    if path and _TABLE_SUFFIXES.intersection(Path(path.lower()).suffixes) and Path(path).is_file():
        with suppress(InputError, StopIteration):  # the file may hold lines of text after all
            columns = next(tables_in(path, ReadOptions(encoding=encoding))).columns
            named = [name for name in columns if name.lower() in ("text", "sentence")]
            tasks = [cell for cell in columns.get("data", ()) if isinstance(cell, dict)]
            return f"data.{text_field_in(tasks)}" if tasks and not named else next(iter(named))
    return None


def read_texts(arguments: argparse.Namespace) -> Iterator[RawText]:
    """Return the input's texts, which are read as they are needed.

    A file's first text is read at once, so that a mistake shows before a model is loaded. If the input is
    a table with a column of text, `arguments.text_field` is set to that.
    """
    path, encoding = arguments.input, arguments.encoding
    is_folder = Path(path or "-").is_dir()
    if not (arguments.text_field or arguments.whole):
        arguments.text_field = _text_column(path, encoding)
    if arguments.id_field and not arguments.text_field:
        raise InputError("--id-field goes with --text-field. Name the key or column of the text too.")
    if arguments.text_field and (is_folder or arguments.whole):
        raise InputError("--text-field reads one table, so it takes no folder or --whole.")
    if is_folder:
        texts = raw_texts.folder_of_texts(Path(path), encoding)
    elif arguments.text_field:
        texts = raw_texts.field_of_table(path, arguments.text_field, arguments.id_field, encoding)
    elif arguments.whole:
        texts = iter([raw_texts.whole_file(path, encoding)])
    else:
        texts = map(RawText, raw_texts.lines(path, encoding))
    return texts if path in (None, "-") else chain(list(islice(texts, 1)), texts)


def in_chunks(arguments: argparse.Namespace, texts: Iterable[RawText]) -> Iterator[list[RawText]]:
    """Yield the texts in lists of a size that suits a model, with a progress bar.

    Text that is typed at a terminal comes a line at a time, so that it is answered at once.
    """
    typed = arguments.input in (None, "-") and sys.stdin.isatty()
    # A bar would be mixed into results that go to the terminal.
    hidden = True if sys.stdout.isatty() and is_standard_output(arguments.output) else None
    with tqdm(unit=" texts", delay=2, disable=hidden) as progress:
        for chunk in chunks(texts, 1 if typed else CHARACTERS_A_CHUNK):
            yield chunk
            progress.update(len(chunk))


def write_lines(arguments: argparse.Namespace, answers: Iterable[Iterable[str]]) -> None:
    """Write each chunk's lines, which have no line ends, as soon as they are there."""
    with open_output(arguments.output) as output:
        for lines in answers:
            output.write("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))
            output.flush()


def json_lines(texts: Iterable[RawText], predictions: Iterable[Prediction]) -> Iterator[str]:
    """Yield each prediction as JSON, after its input's id and, from a table, before the rest of its row.

    A column that has the name of one of the prediction's keys gets `_input` after it.
    """
    for text, prediction in zip(texts, predictions, strict=True):
        line: dict[str, Any] = {**with_id(prediction, text.id)}
        fields = text.fields or {}
        # A text that was named by a path, such as `data.body`, is in the field where that path starts.
        row = {name: cell for name, cell in (text.texts or {}).items() if name.split(".")[0] not in fields}
        row |= fields
        for name, cell in row.items():
            free = name
            while free in line or (free != name and free in row):
                free += "_input"
            line[free] = cell
        yield json_line(line)
