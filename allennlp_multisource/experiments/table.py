"""An experiment's results as plain data, and as Markdown."""

from collections.abc import Iterable, Sequence
from itertools import chain
from statistics import mean, stdev
from typing import Any, Optional

import numpy as np

from allennlp_multisource.experiments.markdown import markdown_table
from allennlp_multisource.experiments.plan import Experiment, Row, Run
from allennlp_multisource.experiments.significance import paired_p_value

Result = dict[str, Any]
"""The content of a run's `result.json`."""
Grid = dict[int, list[Result]]
"""One row's results by seed, with one for each of the table's domains."""


def _score(by_seed: Iterable[Sequence[Result]], metric: str = "score") -> dict[str, Any]:
    """Return a metric in percent: each seed's mean over its results, and the mean and deviation of those."""
    values = [100 * mean(result["metrics"][metric] for result in results) for results in by_seed]
    return {"mean": mean(values), "deviation": stdev(values) if len(values) > 1 else None, "values": values}


def _shown(experiment: Experiment, grid: Grid) -> list[list[Result]]:
    """Return each seed's results for the main columns, which are those before any tuning of the bias."""
    return [
        [result.get("without_bias", result) if experiment.outside_bias else result for result in results]
        for results in grid.values()
    ]


def _p_value(by_seed: list[list[Result]], reference: list[list[Result]]) -> Optional[float]:
    """Test a row against the reference row, unless that has no result or was scored on other records.

    The counts are averaged over seeds, so the value reflects the test set's size and not the seeds' spread.
    """
    first, second = (
        [np.mean([result["counts"] for result in of_domain], axis=0) for of_domain in zip(*each, strict=True)]
        for each in (by_seed, reference)
    )
    same_records = [each[:, 2].tolist() for each in first] == [each[:, 2].tolist() for each in second]
    return paired_p_value(first, second) if same_records else None


def _row(experiment: Experiment, row: Row, grid: Grid, reference: Grid) -> dict[str, Any]:
    """Return one row of the table: its scores by column, its p-value, and what the plots need."""
    by_seed, scores, attention = _shown(experiment, grid), {}, {}
    for domain, results in zip(experiment.domains, zip(*by_seed, strict=True), strict=False):
        scores[domain] = _score([result] for result in results)
        weights = [result["attention"] for result in results]
        attention[domain] = {source: mean(each[source] for each in weights) for source in weights[0]}
    for metric, heading in experiment.columns or [["score", "Mean" if experiment.domains else "Score"]]:
        scores[heading] = _score(by_seed, metric)
    if experiment.outside_bias:
        scores["F1, bias on O"] = _score(grid.values())
    everything = list(chain(*grid.values()))
    return {
        "name": row.name,
        "seeds": list(grid),
        "scores": scores,
        "score": _score(by_seed),
        "p": None if grid is reference else _p_value(by_seed, _shown(experiment, reference)),
        "published": row.published,
        "points": row.points,
        "attention": attention if row.heatmap else {},
        "devices": sorted({result["device"] for result in everything}),
        "sample_data": any(result["training"].get("sample_data") for result in everything),
    }


def summarise(experiment: Experiment, finished: Sequence[tuple[Run, Result]], split: str) -> dict[str, Any]:
    """Return the table as plain data, from the runs that have finished, in the order of `Experiment.runs`.

    A seed counts once it has a result for every domain. Rows with no such seed are listed as missing.
    """
    grids: dict[str, Grid] = {row.name: {} for row in experiment.rows}
    for run, result in finished:
        grids[run.row.name].setdefault(run.seed, []).append(result)
    for name, grid in grids.items():
        grids[name] = {
            seed: each for seed, each in grid.items() if len(each) == max(len(experiment.domains), 1)
        }
    reference = experiment.rows[0].name if experiment.reference is None else experiment.reference
    return {
        "name": experiment.name,
        "split": split,
        "domains": experiment.domains,
        "reference": reference,
        "rows": [
            _row(experiment, row, grids[row.name], grids.get(reference, {}))
            for row in experiment.rows
            if grids[row.name]
        ],
        "missing": [row.name for row in experiment.rows if not grids[row.name]],
    }


def _cell(score: dict[str, Any], with_deviation: bool) -> str:
    shown = with_deviation and score["deviation"] is not None
    return f"{score['mean']:.2f}" + (f" ± {score['deviation']:.2f}" if shown else "")


def to_markdown(table: dict[str, Any]) -> str:
    """Return what `summarise` gave as a Markdown table, with a note on how to read it."""
    rows = table["rows"]
    if not rows:
        return "No run has finished.\n"
    columns = {"Method": [row["name"] for row in rows], "Seeds": [str(len(row["seeds"])) for row in rows]}
    for heading in rows[0]["scores"]:
        columns[heading] = [_cell(row["scores"][heading], heading not in table["domains"]) for row in rows]
    columns["p"] = ["" if row["p"] is None else f"{row['p']:.3f}".replace("0.000", "<0.001") for row in rows]
    columns["Published"] = [row["published"] for row in rows]
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    devices = " and ".join(sorted({device for row in rows for device in row["devices"]}))
    notes = [
        f"Scores on the {table['split']} set, ± the standard deviation over seeds. Trained on: {devices}."
    ]
    if "p" in columns:
        notes.append(f"p: paired randomisation test against {table['reference']}.")
    if any(row["sample_data"] for row in rows):
        notes.append("These runs used generated sample data, not the real corpus.")
    if table["missing"]:
        notes.append(f"Not run: {', '.join(table['missing'])}.")
    return markdown_table(list(columns), zip(*columns.values(), strict=True)) + "\n" + " ".join(notes) + "\n"
