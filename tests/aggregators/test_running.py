"""`running.aggregate`: what holds for every task and every method."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

from allennlp_multisource.aggregators import running
from allennlp_multisource.aggregators.classic.voting import Majority
from allennlp_multisource.aggregators.departures import Departure
from allennlp_multisource.aggregators.registry import methods_for
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.documents.task import Task
from allennlp_multisource.errors import InputError
from allennlp_multisource.reports.terminal import _departure
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan
from tests.aggregators.crowds import TASKS, crowd, score, sentences

BANK, CITY, CROSSING = TokenSpan(0, 3, "ORG"), TokenSpan(2, 3, "LOC"), TokenSpan(2, 4, "LOC")


def nested(**answers):
    sets = {name: SpanSet.of(spans) for name, spans in answers.items()}
    return Record(["Bank", "of", "Holm", "Bay"], span_annotations=sets)


def classified(scopes=None, **answers):
    sets = {name: SpanSet.of_classes(classes.split()) for name, classes in answers.items()}
    return Record(text="Late and dear.", span_annotations=sets, scopes=scopes or {})


def aggregate(records, scheme, method=None, trusted=None, only_given=False, **options):
    result = running.aggregate(Labels.of(records, scheme), method, trusted, options, only_given=only_given)
    return SimpleNamespace(records=list(result.agreed), departures=result.departures)


class Says(Majority):
    """A method that keeps the given spans of some types, whatever the votes."""

    def __init__(self, *types):
        super().__init__()
        self.types = types

    def answer(self, poll):
        is_kept = np.isin(poll.labels.types, self.types)[poll.claims.label]
        return 0.8 * is_kept, is_kept


@pytest.mark.parametrize(
    ("method", "expected"),
    [("majority", [BANK]), ("mvt", [BANK, CITY]), ("union", [BANK, CITY])],
)
def test_nested_spans_are_voted_on_and_only_one_version_of_a_span_stays(method, expected):
    record = nested(a=[BANK, CITY], b=[BANK, CITY], c=[BANK, CROSSING], d=[])
    agreed = aggregate([record], Scheme.BIO, method).records[0]
    assert list(agreed.spans.spans) == expected and not agreed.sources
    assert agreed.given_by == [["a", "b", "c"], ["a", "b"]][: len(expected)]


def test_a_source_has_no_vote_on_a_class_that_it_was_not_asked_about():
    asked = {name: Scope(frozenset({"price"})) for name in "bc"}
    records = [
        classified(asked, a="delivery", b="price", c=""),
        classified(asked, b="", c=""),
        Record(text="?"),
    ]
    both, none, unseen = aggregate(records, Scheme.PLAIN, "majority").records
    assert (both.spans.classes, both.probabilities) == (["delivery"], {"delivery": 1.0, "price": 0.3333})
    assert none.spans.classes == [] and none.scope().knows == {"price"}
    assert not unseen.is_labelled


@pytest.mark.parametrize("task", [Task.SPANS, Task.CLASSES])
def test_unanimous_and_trusted_labels_hold_with_every_method(task):
    chance = random.Random(0)
    pool = [BANK, CITY, CROSSING] if task is Task.SPANS else [TokenSpan(0, 1, name) for name in "xyz"]
    scheme, tokens = (Scheme.BIO, list("abcd")) if task is Task.SPANS else (Scheme.PLAIN, None)
    records = []
    for number in range(60):
        names = ["a", "b", "c", "expert"][: 3 + (number < 10)]
        answers = {name: SpanSet.of(span for span in pool if chance.random() < 0.6) for name in names}
        records.append(Record(tokens, text=None if tokens else f"text {number}", span_annotations=answers))
    for method in ["majority", "union", "mvt", "auto", Says()]:
        for trusted in [], ["exp*"]:
            # Gold may teach `auto` that all annotators make the same error in an outer span.
            may_overrule = trusted and method == "auto" and task is Task.SPANS
            for given, agreed in zip(
                records, aggregate(records, scheme, method, trusted).records, strict=True
            ):
                answers = given.span_annotations
                unanimous = set.intersection(*(set(each.spans) for each in answers.values()))
                assert may_overrule or set(agreed.spans.spans) >= unanimous
                assert not trusted or agreed.spans == answers.get("expert", agreed.spans)


def test_departures_from_the_votes_are_listed():
    records = [nested(a=[BANK], b=[BANK], c=[CITY])]
    assert aggregate(records, Scheme.BIO, Says("LOC")).departures == [
        Departure(0, "overruled", (CITY,), BANK, ("a", "b"), 3)
    ]
    beside = [nested(a=[BANK], b=[BANK], c=[BANK, CITY])]
    assert aggregate(beside, Scheme.BIO, Says("LOC")).departures == [
        Departure(0, "overruled", (CITY,), None, ("a", "b"), 3)
    ]
    blend = sentences({"a": "B-X I-X O O", "b": "B-X I-X I-X I-X", "c": "O B-X I-X O"}).records
    assert aggregate(blend, Scheme.BIO, "mvt").departures == [
        Departure(0, "added", (TokenSpan(0, 3, "X"),), None, (), 3)
    ]
    assert not aggregate(records, Scheme.BIO, "mvt", trusted=["c"]).departures


@pytest.mark.parametrize(
    "voters, wording", [(3, "none of 3 gave it"), (1, "the only source did not give it")]
)
def test_an_added_span_is_described_by_who_did_not_give_it(voters, wording):
    labels = Labels.of([nested(a=[CITY])], Scheme.BIO)
    line = _departure(Departure(0, "added", (BANK,), None, (), voters), labels)
    assert line.endswith(f'"Bank of Holm" ORG, where {wording}')


def test_a_changed_type_is_one_departure_and_a_rules_silence_is_no_majority():
    records = sentences({"a": "B-PER O", "b": "B-PER O", "c": "B-LOC B-ORG"}).records
    records[0].scopes = dict.fromkeys("ab", Scope(frozenset()))
    result = aggregate(records, Scheme.BIO, "weighted", weights={"a": 1, "b": 1, "c": 5})
    assert result.records[0].tags == ["B-LOC", "B-ORG"]
    changed = Departure(0, "overruled", (TokenSpan(0, 1, "LOC"),), TokenSpan(0, 1, "PER"), ("a", "b"), 3)
    assert result.departures == [changed]


def test_only_given_takes_the_nearest_span_that_a_source_gave():
    rows = {"a": "B-ORG I-ORG O O", "b": "B-ORG I-ORG I-ORG I-ORG", "c": "O B-ORG I-ORG O"}
    records = sentences(rows).records
    free = aggregate(records, Scheme.BIO, "mvt").records[0]
    assert (free.tags, free.given_by) == (["B-ORG", "I-ORG", "I-ORG", "O"], [[]])
    bound = aggregate(records, Scheme.BIO, "mvt", only_given=True).records[0]
    assert bound.tags in (rows["a"].split(), rows["b"].split())


@pytest.mark.parametrize("task", TASKS)
def test_given_by_and_only_given_with_every_method(task):
    corpus, _ = crowd(task, 40, {"a": 0.3, "b": 0.5, "c": 0.7})
    scheme = corpus.scheme
    for method in methods_for(corpus.labels):
        result = aggregate(corpus.records, scheme, method, only_given=True)
        for given, agreed in zip(corpus.records, result.records, strict=True):
            spans = agreed.span_set(scheme).spans
            expected = [
                [name for name in "abc" if span in given.span_set(scheme, name).spans] for span in spans
            ]
            assert agreed.given_by == expected and all(expected) and None not in agreed.tags
            assert agreed.confidences is None or len(agreed.confidences) == len(spans)
            if task == "documents":
                assert sum(agreed.probabilities.values()) == pytest.approx(1, abs=1e-3)


def test_tokens_that_nobody_saw_stay_unknown():
    corpus = sentences({"a": "B-PER O ?", "b": "B-PER ? ?"}, {"a": "? ? ?"})
    seen, unseen = aggregate(corpus.records, Scheme.BIO).records
    assert seen.tags == ["B-PER", "O", None] and not unseen.is_labelled


@pytest.mark.parametrize(
    ("record", "scheme", "arguments", "message"),
    [
        (Record(["a"], annotations={"a": ["x"]}), Scheme.PLAIN, {"method": "union"}, "are neither.*mvt"),
        (classified(a="x y"), Scheme.PLAIN, {"method": "bea"}, "one class a document.*mvt"),
        (Record(["a"], annotations={"a": ["O"]}), Scheme.BIO, {"mention_weight": 0}, "`method` to bsc"),
        (Record(["a"], ["O"]), Scheme.BIO, {}, "nothing to aggregate"),
    ],
)
def test_a_refusal_names_what_would_work(record, scheme, arguments, message):
    with pytest.raises(InputError, match=message):
        aggregate([record], scheme, **arguments)


@pytest.mark.parametrize("task", ["entities", "documents"])
def test_the_held_out_consensus_does_not_know_a_records_own_gold(task):
    corpus, truth = crowd(task, 300, dict.fromkeys("ab", 0.6))
    for record, tags in zip(corpus.records[:150], truth, strict=False):
        record.annotations["expert"] = tags
    corpus.records[0].annotations = {"expert": truth[0]}
    result = running.aggregate(corpus.labels, trusted=["expert"])
    summary, tags = result.summary, [record.tags for record in result.agreed]
    held_out = [record.tags for record in result.held_out.agreed]
    assert tags[:150] == truth[:150] and held_out[0] is None
    judged, others = (
        score(corpus.scheme, held_out[at], truth[at]) for at in (slice(1, 150), slice(150, None))
    )
    assert judged == pytest.approx(others, abs=0.1) and judged < 1 and result.summary == summary
    if task == "documents":
        np.testing.assert_allclose(result.held_out.probabilities.sum(axis=1), [0] + [1] * 299, atol=1e-3)
