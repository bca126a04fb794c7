"""A report as one self-contained HTML page, or as JSON."""

import json
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from functools import cache
from hashlib import sha256
from importlib.resources import files

import jinja2

from allennlp_multisource import __version__
from allennlp_multisource.corpus.writers.tools import TOOLS
from allennlp_multisource.reports import agreement, drawing, layout, wording
from allennlp_multisource.reports.cards import direction
from allennlp_multisource.reports.data import Report
from allennlp_multisource.reports.queue import judging_queue
from allennlp_multisource.reports.relabel import relabel_file

_HUES = (255, 55, 150, 335, 200, 95, 295, 20)
_STYLES = ("report.css", "judge.css")
_SCRIPTS = ("report.js", "judge_store.js", "judge_state.js", "judge_view.js", "judge_input.js")


def render_json(report: Report) -> bytes:
    """Return the report's findings and data as one line of JSON, in UTF-8."""
    data = {each.name: getattr(report, each.name) for each in fields(report) if each.repr}
    text = json.dumps(
        {"findings": wording.findings(report), **data}, default=_plain, ensure_ascii=False, allow_nan=False
    )
    return f"{text}\n".encode("utf-8", "backslashreplace")


def _plain(value: object) -> object:
    """Return a part of the report as a dict, and the name of a group, which may be a date, as text."""
    return vars(value) if is_dataclass(value) else str(value)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(vars(wording), direction=direction, number="{:,}".format)
    return environment.get_template("report.html")


def _joined(names: Iterable[str]) -> str:
    """Return the text of some files in `templates/`, one after another."""
    return "\n".join(files(__package__).joinpath(f"templates/{name}").read_text("utf-8") for name in names)


def render_page(report: Report, target: str = "csv") -> bytes:
    """Return the report as an HTML page with its styles, scripts and data inside, in UTF-8.

    `target` names the kind of file, one of `TOOLS`, in which the page offers its queue for download.
    """
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    hues = {
        entry.name: _HUES[number % len(_HUES)] + 17 * (number // len(_HUES))
        for number, entry in enumerate(report.agreement.types)
    }
    page = _template().render(
        report=report,
        layout=layout,
        drawing=drawing,
        busiest=agreement.BUSIEST,
        hues=hues,
        queue=judging_queue(report, hues),
        findings=wording.findings(report),
        style=style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        target=TOOLS[target],
        download=b64encode(relabel_file(report, target)).decode(),
        version=__version__,
    )
    return page.encode("utf-8", "backslashreplace")
