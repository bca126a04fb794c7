from allennlp_multisource.corpus.corpus import Corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.reports.building import build_report
from allennlp_multisource.reports.data import DisputedPhrase
from allennlp_multisource.runtime.schemes import Scheme


def disputes(scheme, *rows):
    """For each (text, what two annotators gave, what a third gave)."""
    records = [
        Record(tokens=text.split(), annotations={"a": most.split(), "b": most.split(), "c": other.split()})
        for text, most, other in rows
    ]
    return {
        entry.mistake: entry for entry in build_report(Corpus(records, scheme), method="mvt").disagreements
    }


def test_boundaries_types_and_misses_are_apart_with_the_words_in_dispute():
    found = disputes(
        Scheme.BIO,
        ("the Holm Bank", "O B-ORG I-ORG", "B-ORG I-ORG I-ORG"),
        ("the Wend", "B-LOC I-LOC", "O B-LOC"),
        ("Bank of Holm", "B-ORG I-ORG I-ORG", "B-ORG O B-LOC"),
        ("Holm beat Wend today", "B-ORG O B-ORG O", "B-LOC O O B-ORG"),
    )
    assert {name: (entry.count, entry.phrases) for name, entry in found.items()} == {
        "boundary": (
            3,
            [
                DisputedPhrase("the", 2, 2, "the Wend", "Wend"),
                DisputedPhrase("of", 1, 1, "Bank of Holm", "Bank | Holm"),
            ],
        ),
        "type": (1, [DisputedPhrase("Holm", 1, 1, "ORG", "LOC")]),
        "missed": (1, [DisputedPhrase("Wend", 1, 1, "ORG", None)]),
        "extra": (1, [DisputedPhrase("today", 1, 1, None, "ORG")]),
    }


def test_chinese_characters_are_joined_without_spaces():
    assert disputes(Scheme.BIO, ("加 油", "B-X I-X", "O O"))["missed"].phrases[0].text == "加油"


def test_a_disputed_word_is_shown_whole():
    found = disputes(Scheme.BIES, ("图 书 馆", "B I E", "B E S"))
    assert found["boundary"].phrases == [DisputedPhrase("图书馆", 1, 1, "图书馆", "图书 | 馆")]
