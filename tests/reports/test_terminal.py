from allennlp_multisource.aggregators.running import aggregate
from allennlp_multisource.documents.record import TUNING_GOLD, Record
from allennlp_multisource.reports.building import build_report
from allennlp_multisource.reports.comparison import as_reference, score
from allennlp_multisource.reports.terminal import describe_consensus, describe_report
from tests.aggregators.crowds import sentences


def test_a_consensus_is_scored_exactly_by_token_and_by_overlap():
    given = "B-X I-X O O B-Y"
    corpus = sentences({"a": given, TUNING_GOLD: given})
    result = aggregate(corpus.labels, "mvt")
    gold = as_reference(corpus.labels, [Record(tags=["B-X", "I-X", "I-X", "O", "B-Y"])])
    lines = describe_consensus(result, "mvt", score(result.agreed, gold))
    assert lines[0] == "Input:       1 sentence, 1 annotation by 1 annotator"
    assert lines[-2:] == [
        "Gold:        precision 50.00, recall 50.00, F1 50.00 on 1 sentence",
        "Lenient:     token F1 85.71, overlap F1 100.00",
    ]


def test_a_name_neither_steers_the_terminal_nor_starts_a_line():
    report = build_report(sentences({"a\x1b[2J\nWrote": "B-X O", "b": "B-X O"}))
    assert any(line.startswith(r"a\x1b[2J\nWrote ") for line in describe_report(report))
