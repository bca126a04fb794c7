"""The consensus on spans that may overlap, or on several classes a document.

Every span or class that a source gave is a yes-or-no question of its own, answered as Dawid and Skene (1979)
would. Source k says yes to a true one of label j with the chance r[k, j], and to a false one with f[k, j]:

    log odds = prior[j] + 0.7 sum over k of   log(r / f)               if k gave it
                                              log((1 - r) / (1 - f))   if k could have, and did not

Each rate is drawn towards the source's own over all labels, and that towards the crowd's. The false questions
include those that nobody raised: the other classes of a document, or a fixed number of stretches a true span.
For classes, the text adds its own log odds. Those are kept that give the best expected F1.

The model is used only if it predicts a hidden source's labels better than the vote does.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Optional

import numpy as np
from numpy import ndarray
from scipy.special import expit, logit

from allennlp_multisource.aggregators.auto.checking import Contest
from allennlp_multisource.aggregators.auto.text_classes import text_odds
from allennlp_multisource.aggregators.ballots import Ballot, never_nesting
from allennlp_multisource.aggregators.base import TIE
from allennlp_multisource.aggregators.sets import SetAggregator, Verdict
from allennlp_multisource.aggregators.votes import text_of
from allennlp_multisource.documents.record import Record
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

_ITERATIONS = 12
_POWER = 0.7
"""Below 1, since sources err together."""
_DECOYS = 4.0
"""For each true span, the stretches that look like one and that nobody marked."""
_SOURCE_PRIOR, _LABEL_PRIOR = 8.0, 20.0
_RULE_ODDS = 1.0
"""What the rules that gave a label add to its log odds."""


class _Answers(NamedTuple):
    """Every annotator's yes or no to every question. The first four are (answers,), the rest (questions,)."""

    question: ndarray
    source: ndarray
    is_yes: ndarray
    cell: ndarray
    """A number for each pair of a source and a label."""
    record: ndarray
    label: ndarray
    rules: ndarray
    """How many rules gave it."""
    ruling: ndarray
    """1 or 0 where trusted sources have settled it, and else NaN."""


class SetModel(SetAggregator):
    """Weighs the sources by their skill, if that does better than the vote. See the module for the model."""

    def decide(self, records: Sequence[Record], scheme: Scheme) -> list[Verdict]:
        ballots = [Ballot(record, scheme) for record in records]
        flat_sources = set() if records[0].is_document else never_nesting(ballots)
        for ballot in ballots:
            ballot.flat_sources = flat_sources
        spans = [ballot.candidates for ballot in ballots]
        answers = _collect(ballots, spans, self.trusted)
        chances, kept = (
            self._weigh(records, ballots, answers) if len(answers.record) else (np.zeros(0), np.zeros(0))
        )
        verdicts, results = [], zip(chances.tolist(), kept.tolist(), strict=True)
        for record, ballot, own in zip(records, ballots, spans, strict=True):
            decided = dict(zip(own, results, strict=False))
            likely = [span for span in own if decided[span][1]]
            chance = {span: value for span, (value, _) in decided.items()}
            if record.is_document and ballot.is_flat:  # one class
                total = max(sum(chance.values()), 1.0)
                chance = {span: value / total for span, value in chance.items()}
                likely = sorted(own, key=chance.__getitem__)[-1:]
            verdicts.append(
                Verdict(likely if record.is_document else _without_rivals(likely, chance, ballot), chance)
            )
        return verdicts

    def _weigh(
        self, records: Sequence[Record], ballots: Sequence[Ballot], answers: _Answers
    ) -> tuple[ndarray, ndarray]:
        """Return each question's chance, and whether it is kept."""
        everyone = np.ones(len(answers.source), bool)
        yes, total = _count(answers, everyone)
        by_vote = (yes + 0.5) / (total + 1), 2 * yes >= total
        evidence, prior = _fit(answers, ballots, of_classes=records[0].is_document)
        if records[0].is_document and (yes < total).any():
            prior = prior + _from_text(records, answers, _chances(answers, evidence, prior, everyone))
        contest = _contest(answers, evidence, prior, len(records))
        if contest is None or not contest.model_wins:
            reason = "too few records have three sources to test a model on"
            if contest is not None:
                reason = "a model of the sources predicted their hidden labels no better"
            self.summary = f"auto counted the votes on each label, since {reason}."
            return by_vote
        self.summary = (
            "auto weighed the sources by their skill, label by label, since that predicted hidden labels "
            f"better than the vote (F1 {contest.model:.1%} against {contest.vote:.1%})."
        )
        chances = _chances(answers, evidence, prior, everyone)
        return chances, _best_f1(chances)


def _collect(ballots: Sequence[Ballot], spans: Sequence[list[TokenSpan]], trusted: Sequence[str]) -> _Answers:
    sources: dict[str, int] = {name: 0 for ballot in ballots for name in ballot.answers}
    sources = {name: number for number, name in enumerate(sorted(sources))}
    labels: dict[str, int] = {}
    rows: list[tuple[int, int, bool]] = []
    questions: list[tuple[int, int, int, float]] = []
    for number, (ballot, own) in enumerate(zip(ballots, spans, strict=True)):
        rules = {name for name, scope in ballot.scopes.items() if scope.abstains}
        for span in own:
            supporters, ruling = ballot.supporters(span), ballot.ruling(span, trusted)
            for names, is_yes in ((supporters, True), (ballot.opponents(span), False)):
                rows += [
                    (len(questions), sources[name], is_yes)
                    for name in names
                    if name not in rules and name not in trusted
                ]
            label = labels.setdefault(span.label, len(labels))
            questions.append(
                (number, label, len(rules.intersection(supporters)), np.nan if ruling is None else ruling)
            )
    question, source, is_yes = np.array(rows, int).reshape(-1, 3).T
    *whole_numbers, ruled = np.array(questions, float).reshape(-1, 4).T
    record, label_of, by_rules = (column.astype(int) for column in whole_numbers)
    cell = np.unique(source * len(labels) + label_of[question], return_inverse=True)[1]
    return _Answers(question, source, is_yes > 0, cell, record, label_of, by_rules, ruled)


def _count(answers: _Answers, among: ndarray) -> tuple[ndarray, ndarray]:
    """Each question's votes in favour and in all, from the rules and the answers in a mask."""
    yes, total = (
        np.bincount(answers.question, each, len(answers.record)) for each in (answers.is_yes & among, among)
    )
    return yes + answers.rules, total + answers.rules


def _chances(answers: _Answers, evidence: ndarray, prior: ndarray, among: ndarray) -> ndarray:
    """Each question's chance of being true. One that only rules answered stands."""
    size = len(answers.record)
    odds = prior + _POWER * np.bincount(answers.question, evidence * among, size)
    odds = np.where(np.bincount(answers.question, among, size) > 0, odds, 0.0) + _RULE_ODDS * np.sqrt(
        answers.rules
    )
    return np.where(np.isnan(answers.ruling), expit(odds), answers.ruling)


def _fit(answers: _Answers, ballots: Sequence[Ballot], of_classes: bool) -> tuple[ndarray, ndarray]:
    """Run EM from the vote.

    Returns each answer's log likelihood ratio, and each question's prior log odds.
    """
    question, cell, everyone = answers.question, answers.cell, np.ones(len(answers.source), bool)
    yes, total = _count(answers, everyone)
    chances = np.where(np.isnan(answers.ruling), yes / total.clip(1), answers.ruling)
    # An answer that stands alone would only confirm itself.
    counted = ((total > 1) | ~np.isnan(answers.ruling))[question]
    source_of = np.zeros(cell.max(initial=-1) + 1, int)
    source_of[cell] = answers.source
    read = Counter(name for ballot in ballots if len(ballot.answers) > 1 for name in ballot.answers)
    documents = np.array(
        [read[name] for name in sorted({name for ballot in ballots for name in ballot.answers})]
    )

    def rate(weights: ndarray, unraised: ndarray) -> ndarray:
        """How often each answer's source says yes to its label, among questions with these weights."""
        said, met = np.bincount(cell, weights * answers.is_yes), np.bincount(cell, weights) + unraised
        crowd = (said.sum() + 0.5) / (met.sum() + 1)
        own = (np.bincount(source_of, said) + _SOURCE_PRIOR * crowd) / (
            np.bincount(source_of, met) + _SOURCE_PRIOR
        )
        by_label = np.bincount(answers.label[question], weights * answers.is_yes), np.bincount(label_of, met)
        usual = (by_label[0] + _LABEL_PRIOR * crowd) / (by_label[1] + _LABEL_PRIOR)
        expected = expit(logit(own[source_of]) + logit(usual[label_of]) - logit(crowd))
        return ((said + _LABEL_PRIOR * expected) / (met + _LABEL_PRIOR))[cell].clip(1e-4, 1 - 1e-3)

    label_of = np.zeros(len(source_of), int)
    label_of[cell] = answers.label[question]
    evidence, prior = np.zeros(len(cell)), np.zeros(len(chances))
    for _ in range(_ITERATIONS if len(cell) else 0):
        true, spans = chances[question] * counted, np.bincount(answers.label, chances) + 0.5
        if of_classes:
            unraised = (documents[source_of] - np.bincount(cell, counted)).clip(0)
            others = len(ballots) - spans + 1
        else:
            unraised = _DECOYS * np.bincount(cell, true)
            others = _DECOYS * spans + np.bincount(answers.label, 1 - chances)
        recall, invention = rate(true, np.zeros(1)), rate(counted - true, unraised)
        recall = np.maximum(recall, invention)  # no source is believed the other way round
        evidence = np.log(np.where(answers.is_yes, recall / invention, (1 - recall) / (1 - invention)))
        prior = _POWER * np.log(spans / others)[answers.label]
        chances = _chances(answers, evidence / _POWER, prior / _POWER, everyone)
    return evidence, prior


def _from_text(records: Sequence[Record], answers: _Answers, chances: ndarray) -> ndarray:
    """What each document's words add to the log odds of its classes: (questions,)."""
    targets = np.zeros((len(records), answers.label.max() + 1))
    targets[answers.record, answers.label] = chances
    is_complete = np.array(
        [any(record.scope(name).knows is None for name in record.sources) for record in records]
    )
    odds = text_odds(list(map(text_of, records)), targets, is_complete)
    return np.zeros(len(chances)) if odds is None else _POWER * odds[answers.record, answers.label]


def _best_f1(chances: ndarray) -> ndarray:
    """Return a mask of what to keep.

    A label raises the expected F1 if its chance is above half of that F1.
    """
    kept = chances > 0.5
    for _ in range(3):
        kept = chances > chances[kept].sum() / (kept.sum() + chances.sum() + 1e-9)
    return kept


def _contest(answers: _Answers, evidence: ndarray, prior: ndarray, records: int) -> Optional[Contest]:
    """Hide each annotator in turn, where two others are left, and score both methods on that."""
    record = answers.record[answers.question]
    pairs, pair = np.unique(
        record * (answers.source.max(initial=0) + 1) + answers.source, return_inverse=True
    )
    owner = pairs // (answers.source.max(initial=0) + 1)
    turn = np.arange(len(pairs)) - np.searchsorted(owner, owner)
    is_shared = np.bincount(owner, minlength=records) > 2
    counts, hidden_spans = np.zeros((2, 2, records)), np.zeros(records)
    for number in range(min(turn.max(initial=-1) + 1, 12)):
        hidden = (turn[pair] == number) & is_shared[record] & np.isnan(answers.ruling)[answers.question]
        yes, total = _count(answers, ~hidden)
        by_model = _best_f1(_chances(answers, evidence, prior, ~hidden) * (yes > 0))
        for method, kept in zip(counts, (by_model, (2 * yes >= total) & (yes > 0)), strict=True):
            given = kept[answers.question] & hidden
            method += [np.bincount(record, each, records) for each in (given & answers.is_yes, given)]
        hidden_spans += np.bincount(record, hidden & answers.is_yes, records)
    return Contest.of(counts[0], counts[1], hidden_spans)


def _without_rivals(
    spans: list[TokenSpan], chances: dict[TokenSpan, float], ballot: Ballot
) -> list[TokenSpan]:
    """Of two versions of one entity drop the less likely, unless some source gave both."""
    kept: list[TokenSpan] = []
    for span in sorted(spans, key=lambda span: -chances[span]):
        rivals = [
            each
            for each in kept
            if each[:2] == span[:2] or (each.label == span.label and each.overlaps(span))
        ]
        rivals = [each for each in rivals if chances[each] > chances[span] + TIE]
        if all(set(ballot.supporters(span)).intersection(ballot.supporters(rival)) for rival in rivals):
            kept.append(span)
    return kept
