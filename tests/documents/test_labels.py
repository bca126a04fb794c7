"""The table of labels, and what it says each source's silence means."""

import tracemalloc
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from allennlp_multisource import api
from allennlp_multisource.aggregators.running import aggregate
from allennlp_multisource.documents.columns import Lazy
from allennlp_multisource.documents.labels import Labels
from allennlp_multisource.documents.model import Document
from allennlp_multisource.documents.record import Record
from allennlp_multisource.documents.scopes import Scope
from allennlp_multisource.documents.span_sets import SpanSet
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

SCOPES = [Scope(frozenset()), Scope(frozenset("X")), Scope(coarse=(("Z", ("X", "Y")),))]


def nested_records(seed):
    chance, records = Random(seed), []
    for number in range(60):
        record = Record(list("abcdef"), id=str(number), domain=chance.choice([None, "news"]))
        for source in chance.sample([None, "kim", "lee", "max"], chance.randint(0, 4)):
            starts = chance.choices(range(5), k=chance.randint(0, 3))
            spans = [TokenSpan(start, start + chance.randint(1, 2), chance.choice("XYZ")) for start in starts]
            record.set_labels(source, SpanSet.of(spans, chance.sample(range(6), chance.choice([0, 0, 2]))))
            if chance.random() < 0.4:
                record.scopes[source] = chance.choice(SCOPES)
        records.append(record)
    return records


@pytest.mark.parametrize("seed", range(3))
def test_records_come_back_as_they_were(seed):
    labels = Labels.of(records := nested_records(seed), Scheme.BIO)
    assert list(labels) == records and labels[-1] == records[-1]
    assert list(labels.take(np.arange(60) % 3 == 0)) == records[::3]
    assert [record for _, part in labels.parts(50) for record in part] == records
    outer = [each.labelled_by("kim").span_set(Scheme.BIO) for each in labels.outer()]
    whole = [each.span_annotations.get("kim") for each in records]
    assert [each and each.spans for each in outer] == [each and each.flattened().spans for each in whole]


@pytest.mark.parametrize("seed", range(3))
def test_a_poll_is_what_asking_each_source_in_turn_gives(seed):
    labels = Labels.of(nested_records(seed), Scheme.BIO).of_sources()
    poll, records = labels.permits(labels.claims()), list(labels)
    for vote, claim in enumerate(poll.claim):
        number, start, end, label = (column[claim] for column in poll.claims)
        record, name, span = (
            records[number],
            labels.sources[poll.source[vote]],
            TokenSpan(start, end, labels.types[label]),
        )

        def versions(source, record=record, span=span):
            own, scope = record.span_annotations[source].spans, record.scope(source)
            return [each for each in own if each[:2] == span[:2] and span.label in scope.fine(each.label)]

        is_nested = any(
            other != version and other.overlaps(version)
            for source, answer in record.span_annotations.items()
            for version in versions(source)
            for other in answer.spans
        )
        answer = record.span_annotations[name]
        has_rival = any(
            each.overlaps(span) and (not is_nested or each.label == span.label) for each in answer.spans
        )
        denies = (
            not versions(name) and answer.saw(span) and (record.scope(name).denies(span.label) or has_rival)
        )
        assert (poll.yes[vote], poll.no[vote]) == (bool(versions(name)), denies)


def test_a_change_to_a_corpuss_records_counts():
    corpus = api.read([{"text": "Fine.", "annotations": {"kim": "good", "lee": "bad", "max": "bad"}}])
    assert api.aggregate(corpus).records[0].tags == ["bad"]
    corpus.records[0].annotations["max"] = ["good"]
    assert api.aggregate(corpus).records[0].tags == ["good"]


def columns(size):
    chance, made = np.random.default_rng(0), []
    truth, record = chance.integers(3, size=size), np.repeat(np.arange(size), 5)
    label = np.where(chance.random(5 * size) < 0.8, truth[record], chance.integers(3, size=5 * size))
    documents = Lazy(lambda number: made.append(number) or Document(f"text {number}"), np.arange(size))
    answers = record, np.tile(np.arange(5), size), label
    return Labels.of_classes(documents, list("abcde"), ["z", "y", "x"], answers), truth, made


def test_columns_are_aggregated_without_an_object_for_each_row():
    labels, truth, made = columns(20_000)
    aggregate(columns(50)[0], "dawid_skene")  # so that nothing is imported or compiled below
    tracemalloc.start()
    consensus = api.aggregate(api.Corpus(labels, Scheme.PLAIN), "dawid_skene")
    blocks = sum(each.count for each in tracemalloc.take_snapshot().statistics("filename"))
    tracemalloc.stop()
    assert len(made) < 5 and blocks < 10_000
    assert (consensus.labels.spans.label == 2 - truth).mean() > 0.95
    assert consensus.rows[7].text == "text 7"


@pytest.mark.parametrize("method", ["auto", "dawid_skene"])
def test_a_large_corpus_is_fitted_on_a_sample_and_predicted_in_parts(method, monkeypatch):
    labels = columns(6_000)[0]
    whole = aggregate(labels, method)
    monkeypatch.setattr("allennlp_multisource.aggregators.base._MOST_POSITIONS", 3_000)
    monkeypatch.setattr("allennlp_multisource.aggregators.departures.POSITIONS_AT_ONCE", 1_000)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    parts = aggregate(replace(labels), method)
    assert (parts.agreed.spans.label == whole.agreed.spans.label).mean() > 0.98
    assert not np.array_equal(parts.verdicts.chance, whole.verdicts.chance)
    for given, agreed in zip(labels, parts.agreed, strict=True):
        assert agreed.given_by == [[name for name, tags in given.annotations.items() if tags == agreed.tags]]
