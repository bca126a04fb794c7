"""Ordered classes: alpha against the `krippendorff` package, raters' biases, and the consensus."""

import krippendorff
import numpy as np
import pytest

from allennlp_multisource import api
from allennlp_multisource.reports.terminal import describe_report
from tests.conftest import ROOT

WORDS = ["none", "low", "medium", "high", "grave"]


def ratings(biases, size=120, seed=0):
    """Ratings from 0 to 4 with a fifth missing, of shape (raters, documents). A bias of None guesses."""
    chance = np.random.default_rng(seed)
    truth = chance.uniform(0, 4, size)
    rows = [chance.uniform(0, 4, size) if bias is None else truth + bias for bias in biases]
    table = (rows + chance.normal(0, 0.5, (len(rows), size))).round().clip(0, 4)
    table[1:][chance.random((len(rows) - 1, size)) < 0.2] = np.nan
    return table


def as_rows(table, spell=str):
    return [
        {
            "text": f"Text {number}",
            "annotations": {f"r{at}": spell(int(x)) for at, x in enumerate(given) if x == x},
        }
        for number, given in enumerate(table.T)
    ]


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_alpha_is_the_reference_packages(level):
    table = ratings([0, 0.3, -0.2]) ** 2  # with uneven steps, the three differ
    found = api.report(as_rows(table)).agreement
    ours = {"nominal": found.alpha, "ordinal": found.ordinal_alpha, "interval": found.interval_alpha}[level]
    assert ours == pytest.approx(krippendorff.alpha(table, level_of_measurement=level))


def test_the_user_can_name_the_order_or_deny_it():
    table = ratings([0, 0, 0])
    numbers, words = api.report(as_rows(table)), as_rows(table, WORDS.__getitem__)
    assert api.report(api.read(words, order=WORDS)).alpha == pytest.approx(numbers.alpha)
    assert api.report(words).alpha == api.report(api.read(as_rows(table), order="none")).alpha < numbers.alpha
    with pytest.raises(api.InputError, match="`order` lacks grave"):
        api.read(words, order=WORDS[:-1])


def test_the_verdict_follows_the_ordinal_alpha():
    report = api.report(ROOT / "fixtures/inputs/commands/likert.csv")
    assert report.agreement.alpha < 0.4 < 0.8 < report.alpha
    assert "Agreement is high" in report.findings[0] and not report.flagged


def test_a_lenient_rater_is_named_and_only_a_guesser_is_flagged():
    report = api.report(as_rows(ratings([0, 0, 0, 1, None], size=200)))
    assert [each.name for each in report.flagged] == ["r4"]
    assert any("r3" in line and "higher" in line for line in describe_report(report))


def test_the_consensus_lies_among_the_ratings():
    table = ratings([0, 1, -1, None], size=300) - 2
    agreed = np.array([float(each["label"]) for each in api.aggregate(as_rows(table)).to_dicts()])
    assert (np.nanmin(table, 0) <= agreed).all() and (agreed <= np.nanmax(table, 0)).all()
