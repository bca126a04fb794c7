"""Each model against its formulas, written again as dense loops and as sums over every path."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import digamma, softmax

from allennlp_multisource.aggregators import Votes, make_aggregator
from allennlp_multisource.aggregators.classic.lexicon import Words
from allennlp_multisource.documents.record import Record
from allennlp_multisource.runtime.schemes import Scheme
from tests.aggregators.crowds import crowd, score, sentences

TAGS = ["O", "B-X", "I-X"]
SOURCES = ["a", "b", "c"]
RECORDS = sentences(
    {"a": "B-X I-X O O", "b": "B-X O O B-X", "c": "B-X I-X I-X O"},
    {"a": "O B-X O", "c": "O ? B-X"},
    {"b": "B-X", "c": "O"},
    {"a": "O O B-X I-X", "b": "O O B-X I-X"},
).records
for record, text in zip(RECORDS, ["p q r s", "r p s", "p", "s r p q"], strict=True):
    record.tokens = text.split()
VOTES = Votes.from_records(RECORDS, Scheme.BIO)


def reference_dawid_skene(items, classes, rounds, smoothing, agreement, log):
    """`items` holds, for each item, each source's answer."""
    beliefs = np.array([np.bincount(list(item.values()), minlength=classes) / len(item) for item in items])
    for _ in range(rounds):
        counts = {source: smoothing + agreement * np.eye(classes) for source in SOURCES}
        for item, belief in zip(items, beliefs, strict=True):
            for source, answer in item.items():
                counts[source][:, answer] += belief
        scores = np.tile(log(smoothing + beliefs.sum(axis=0)), (len(items), 1))
        for number, item in enumerate(items):
            for source, answer in item.items():
                scores[number] += log(counts[source][:, answer]) - log(counts[source].sum(axis=1))
        beliefs = softmax(scores, axis=1)
    return beliefs


def token_items():
    return [
        {source: TAGS.index(tags[place]) for source, tags in record.annotations.items() if tags[place]}
        for record in RECORDS
        for place in range(record.length)
    ]


def test_dawid_skene():
    consensus = make_aggregator("dawid_skene", iterations=4, tolerance=0, smoothing=0.3).fit_predict(VOTES)
    np.testing.assert_allclose(
        consensus.posteriors, reference_dawid_skene(token_items(), 3, 4, 0.3, 1, np.log)
    )


def test_bea():
    items, places, offset = [], [], 0
    for record in RECORDS:
        marked = {source: Scheme.BIO.spans(tags) for source, tags in record.annotations.items()}
        for span in sorted({span for spans in marked.values() for span in spans}):
            knowing = [
                source for source, tags in record.annotations.items() if all(tags[span.start : span.end])
            ]
            items.append({source: int(span not in marked[source]) for source in knowing})
            places.append((offset + span.start, offset + span.end))
        offset += record.length
    expected = np.zeros((offset, 3))
    for (start, end), belief in zip(places, reference_dawid_skene(items, 2, 5, 1, 0, digamma), strict=True):
        expected[start, 1] += belief[0]
        expected[start + 1 : end, 2] += belief[0]
    expected[:, 0] = np.maximum(1 - expected.sum(axis=1), 0)
    consensus = make_aggregator("bea", iterations=5, tolerance=0, agreement_prior=0).fit_predict(VOTES)
    np.testing.assert_allclose(consensus.posteriors, expected / expected.sum(axis=1, keepdims=True))


def test_bea_can_drop_its_worst_sources():
    corpus, truth = crowd("entities", 80, {"eli": 1.0, "ana": 0.0, "dee": 0.9, "ben": 0.05, "cai": 0.1})
    votes = Votes.from_records(corpus.records, corpus.scheme)
    aggregator = make_aggregator("bea", keep=[4, 3]).fit(votes)
    assert aggregator.active.tolist() == [False, True, False, True, True]
    assert score(corpus.scheme, aggregator.predict(votes).tags, truth) > 0.98


def known_labels(record):
    for source, tags in record.annotations.items():
        for place, tag in enumerate(tags):
            if tag:
                previous = tags[place - 1] if place and tags[place - 1] else "O"
                yield place, SOURCES.index(source), TAGS.index(previous), TAGS.index(tag)


def expected_log(counts):
    return digamma(counts) - digamma(counts.sum(axis=-1, keepdims=True))


def reference_chain(beliefs, rounds, annotator_scores):
    """Marginals and best paths, with priors of 0.1 on transitions and words."""
    beliefs = VOTES.by_sentence(beliefs)
    legal = np.array([[Scheme.BIO.allows(one, two) for two in TAGS] for one in [*TAGS, None]])
    moves = sum(np.outer(one, two) for rows in beliefs for one, two in pairwise(rows))
    for _ in range(rounds):
        words, labels = np.full((3, 4), 0.1), np.zeros((3, 3, 3, 3))  # labels: source, truth, previous, given
        for record, rows in zip(RECORDS, beliefs, strict=True):
            for word, row in zip(record.tokens, rows, strict=True):
                words[:, "pqrs".index(word)] += row
            for place, source, previous, given in known_labels(record):
                labels[source, :, previous, given] += rows[place]
        counts = np.vstack([moves, sum(rows[0] for rows in beliefs)]) + 0.1
        log_moves = expected_log(np.where(legal, counts, 1e-300))
        log_words, log_labels = expected_log(words), annotator_scores(labels, legal[:3])

        beliefs, best, moves = [], [], np.zeros((3, 3))
        for record in RECORDS:
            paths = list(product(range(3), repeat=record.length))
            scores = [
                sum(log_moves[move] for move in pairwise((3, *path)))
                + sum(
                    log_words[tag, "pqrs".index(word)] for tag, word in zip(path, record.tokens, strict=True)
                )
                + sum(log_labels[source, path[at], one, two] for at, source, one, two in known_labels(record))
                for path in paths
            ]
            beliefs.append(
                sum(share * np.eye(3)[list(path)] for path, share in zip(paths, softmax(scores), strict=True))
            )
            best.append([TAGS[tag] for tag in paths[np.argmax(scores)]])
            for path, share in zip(paths, softmax(scores), strict=True):
                for move in pairwise(path):
                    moves[move] += share
    return np.vstack(beliefs), best


def test_bsc():
    def annotator_scores(counts, legal):
        return expected_log(counts + np.where(legal, 0.5 + 4 * np.eye(3)[:, None, :], 1e-6))

    tally = VOTES.tally()
    posteriors, best = reference_chain(tally / tally.sum(axis=1, keepdims=True), 3, annotator_scores)
    options = {"smoothing": 0.5, "agreement_prior": 4, "words": True, "mention_weight": 0}
    consensus = make_aggregator("bsc", iterations=2, **options).fit_predict(VOTES)
    np.testing.assert_allclose(consensus.posteriors, posteriors, atol=1e-9)
    assert consensus.tags == best


@pytest.mark.parametrize("per_tag", [False, True])
def test_hmm_crowd(per_tag):
    def annotator_scores(counts, legal):
        scores, counts = np.zeros_like(counts), counts.sum(axis=2)
        for source, truth in product(range(3), range(3)):
            group = [truth] if per_tag or truth == 0 else [1, 2]
            accuracy = (counts[source, group, group].sum() + 0.5) / (counts[source, group].sum() + 1)
            scores[source, truth] = np.log(np.where(np.arange(3) == truth, accuracy, 1 - accuracy))
        return scores

    start = reference_dawid_skene(token_items(), 3, 5, 0.01, 1, np.log)
    posteriors, best = reference_chain(start, 2, annotator_scores)
    consensus = make_aggregator("hmm_crowd", per_tag=per_tag, smoothing=0.5).fit_predict(VOTES)
    np.testing.assert_allclose(consensus.posteriors, posteriors, atol=1e-9)
    assert consensus.tags == best


def test_a_mention_is_no_evidence_for_itself():
    tokens, posteriors = [["in", "Holm", "or", "HOLM", "Wend"]], np.eye(2)[[0, 1, 0, 0, 1]]
    words = Words(tokens)
    evidence = np.log(words.evidence(words.count(posteriors), posteriors)[0])
    prior = np.array([7, 5]) / 12
    capitalised = (np.array([0, 2]) + prior) / 3
    np.testing.assert_allclose(evidence[4], np.log(capitalised / prior))
    np.testing.assert_allclose(evidence[1], np.log((np.array([1, 0]) + capitalised) / 2 / prior))


def test_bsc_finds_a_known_name_that_a_careless_annotator_missed():
    corpus, _ = crowd("entities", 150, {"ana": 0.05, "ben": 0.1, "eli": 0.9})
    corpus.records.append(Record(tokens=["the", "Kestrel", "plan"], annotations={"eli": ["O"] * 3}))
    votes = Votes.from_records(corpus.records, corpus.scheme)
    assert make_aggregator("bsc").fit_predict(votes).tags[-1] == ["O", "B-ORG", "O"]
    assert make_aggregator("bsc", mention_weight=0).fit_predict(votes).tags[-1] == ["O"] * 3
