"""The records to label again, with the consensus filled in, as a file that an annotation tool imports."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from allennlp_multisource.reports.data import Example, Report

WORD = "WORD"
"""The label of a segmented word, since tools need one."""


def _marks(example: Example) -> Iterator[tuple[int, int, str]]:
    offsets = example.offsets or []
    for start, end, label in example.consensus:
        yield offsets[start][0], offsets[end - 1][1], label or WORD


def _classes(example: Example) -> list[str]:
    return [span.label for span in example.consensus]


def _about(example: Example) -> dict[str, Any]:
    about = {"record": example.number, "record_id": example.id, "doubt": example.score}
    return {name: value for name, value in about.items() if value is not None}


def _lines(objects: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(each) + "\n" for each in objects)


def _label_studio(report: Report) -> str:
    tasks = []
    for example in report.relabel:
        values: list[tuple[str, dict[str, Any]]] = [("choices", {"choices": _classes(example)})]
        if example.tokens is not None:
            values = [
                ("labels", {"start": start, "end": end, "text": example.text[start:end], "labels": [label]})
                for start, end, label in _marks(example)
            ]
        result = [
            {"from_name": "label", "to_name": "text", "type": kind, "value": value} for kind, value in values
        ]
        prediction = {"model_version": f"consensus ({report.method})", "result": result}
        tasks.append({"data": {"text": example.text, **_about(example)}, "predictions": [prediction]})
    return json.dumps(tasks, indent=1) + "\n"


def _doccano(report: Report) -> str:
    return _lines(
        {
            "text": each.text,
            "label": _classes(each) if each.tokens is None else list(_marks(each)),
            **_about(each),
        }
        for each in report.relabel
    )


def _prodigy(report: Report) -> str:
    def task(example: Example) -> dict[str, Any]:
        text, about = example.text, {"text": example.text, "meta": _about(example)}
        if example.offsets is None:
            options = [{"id": entry.name, "text": entry.name} for entry in report.agreement.types]
            return {**about, "options": options, "accept": _classes(example)}
        tokens = [
            {
                "text": text[start:end],
                "start": start,
                "end": end,
                "id": place,
                "ws": text[end : end + 1].isspace(),
            }
            for place, (start, end) in enumerate(example.offsets)
        ]
        spans = [
            {"start": start, "end": end, "token_start": span.start, "token_end": span.end - 1, "label": label}
            for span, (start, end, label) in zip(example.consensus, _marks(example), strict=True)
        ]
        return {**about, "tokens": tokens, "spans": spans}

    return _lines(map(task, report.relabel))


def as_text(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return (
        f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@＝＋－＠") or cell[:1] in ("\t", "\r", "\n") else cell
    )


def _csv(report: Report) -> str:
    rows = [["id", "text", "label"] if report.task == "documents" else ["id", "token", "tag"]]
    for example in report.relabel:
        name, words = example.id or str(example.number), example.tokens or [example.text]
        tags = report.scheme.tags(example.consensus, len(words))
        rows += [[name, word, tag] for word, tag in zip(words, tags, strict=True)]
    stream = io.StringIO()
    csv.writer(stream).writerows(map(as_text, row) for row in rows)
    return "\ufeff" + stream.getvalue()  # Excel reads UTF-8 only after a byte order mark


class Target(NamedTuple):
    tool: str
    suffix: str
    write: Callable[[Report], str]


TARGETS = {
    "label_studio": Target("Label Studio", ".json", _label_studio),
    "doccano": Target("doccano", ".jsonl", _doccano),
    "prodigy": Target("Prodigy", ".jsonl", _prodigy),
    "csv": Target("a spreadsheet", ".csv", _csv),
}


def choose_target(input_format: str, suffix: str = "") -> str:
    """The tool that the input came from, unless the file's suffix says otherwise."""
    fitting = [name for name, target in TARGETS.items() if target.suffix == suffix.lower()]
    if input_format in (fitting or TARGETS):
        return input_format
    return fitting[0] if fitting else "csv"


def relabel_file(report: Report, target: str) -> bytes:
    return TARGETS[target].write(report).encode("utf-8", "backslashreplace")
