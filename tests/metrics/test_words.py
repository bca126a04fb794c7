import pytest

from allennlp_multisource.corpus.formats.segmented import segmentation
from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.metrics.words import WordScorer, paper_chunks


def test_a_sentence_scored_by_hand():
    scorer = WordScorer()
    scorer.add("甲乙丙丁戊己", list("BESSSS"), list("BEBESS"), vocabulary={"甲乙", "戊"})
    assert scorer.metrics() == pytest.approx(
        {
            "precision-overall": 3 / 5,
            "recall-overall": 3 / 4,
            "f1-measure-overall": 2 / 3,
            "oov-rate": 1 / 2,
            "oov-recall": 1 / 2,
            "iv-recall": 1.0,
            "paper-f1": 4 / 6,
        }
    )


def test_the_papers_chunks_join_runs_of_i_but_not_of_s():
    assert sorted(span[:2] for span in paper_chunks("BIIESS")) == [(0, 1), (1, 3), (3, 4), (4, 5), (5, 6)]


def test_unknown_tags_are_left_out():
    scorer = WordScorer()
    scorer.add("甲乙丙", "SBE", ["S", None, None])
    assert scorer.score() == (1, 1, 1)


def maximum_matching(path, vocabulary):
    scorer, longest = WordScorer(), max(map(len, vocabulary))
    for record in read_corpus(path, ReadOptions(scheme="BIES")).records:
        text = rest = "".join(record.tokens)
        words = []
        while rest:
            words.append(next((rest[:n] for n in range(longest, 1, -1) if rest[:n] in vocabulary), rest[0]))
            rest = rest[len(words[-1]) :]
        scorer.add(text, segmentation(words, "").reference.tags, record.tags, vocabulary)
    return scorer.metrics()


def test_sighans_figures_for_maximum_matching(real_data):
    vocabulary = set((real_data / "pku/pku_training_words.utf8").read_text("utf-8").split())
    metrics = maximum_matching(real_data / "pku/pku_test_gold.utf8", vocabulary)
    names = "recall-overall", "precision-overall", "f1-measure-overall", "oov-rate"
    assert [round(metrics[name], 3) for name in names] == [0.907, 0.843, 0.874, 0.058]


def test_the_papers_metric_for_maximum_matching(real_data):
    corpus = read_corpus(real_data / "forum/forum_train_0.1.txt")
    vocabulary = {
        "".join(record.tokens[start:end])
        for record in corpus.records
        for start, end, _ in corpus.scheme.spans(record.tags)
    }
    metrics = maximum_matching(real_data / "forum/forum_dev.txt", vocabulary)
    assert [metrics["f1-measure-overall"], metrics["paper-f1"]] == pytest.approx([0.6609, 0.6802], abs=2e-4)
