import random

import pytest
from seqeval.metrics import classification_report

from allennlp_multisource.metrics.spans import Scorer
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan


def test_equals_seqeval_on_ill_formed_sequences_too():
    draw = random.Random(0)
    tags = ["O", "O", "O", "B-A", "I-A", "B-B-C", "I-B-C"]
    expected = [draw.choices([*tags, "B-UNSEEN"], k=draw.randint(1, 9)) for _ in range(300)]
    predicted = [
        [tag if tag in tags and draw.random() < 0.7 else draw.choice(tags) for tag in row] for row in expected
    ]
    scorer = Scorer(Scheme.BIO)
    for pair in zip(predicted, expected, strict=True):
        scorer.add(*pair)
    report = classification_report(expected, predicted, output_dict=True, zero_division=0)
    assert scorer.labels == ["A", "B-C", "UNSEEN"]
    for label in [None, *scorer.labels]:
        theirs = report[label or "micro avg"]
        assert scorer.score(label) == pytest.approx(
            (theirs["precision"], theirs["recall"], theirs["f1-score"])
        )


def test_a_span_over_an_unknown_tag_is_not_a_mistake():
    scorer = Scorer(Scheme.BIO)
    scorer.add(["B-A", "B-A", "B-A"], ["B-A", None, "O"])
    assert scorer.totals() == [1, 2, 1]
    assert scorer.accuracy == 0.5


def test_plain_tags_are_scored_by_accuracy():
    scorer = Scorer(Scheme.PLAIN)
    scorer.add(["NOUN", "NOUN", "B-movie", "X"], ["NOUN", "VERB", "B-movie", "X"])
    assert scorer.headline == 0.75


def test_segmentation_spans_round_trip():
    spans = [TokenSpan(0, 1, ""), TokenSpan(1, 4, ""), TokenSpan(4, 6, "")]
    assert Scheme.BIES.tags(spans, 6) == list("SBIEBE")
    assert Scheme.BIES.spans(list("SBIEBE")) == spans


def test_token_and_overlap_scores_forgive_edges_but_not_types():
    scorer = Scorer(Scheme.BIO)
    scorer.add(
        ["B-PER", "B-PER", "O", "O", "B-ORG", "O", "B-LOC"],
        ["B-PER", "I-PER", "I-PER", "O", "B-LOC", "O", "B-LOC"],
    )
    assert scorer.score() == pytest.approx((1 / 4, 1 / 3, 2 / 7))
    assert scorer.score(measure="token") == pytest.approx((3 / 4, 3 / 5, 2 / 3))
    assert scorer.score(measure="overlap") == pytest.approx((3 / 4, 2 / 3, 12 / 17))
    assert scorer.score("PER", "overlap") == (1, 1, 1)
