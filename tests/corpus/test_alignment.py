import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tokenizing import blank_pipeline, tokenize


@pytest.mark.parametrize(
    "spans, options, tagged, kind",
    [
        ([[2, 12, "X"]], {}, "In/O New/B-X York/I-X now/O", "white space at a span's edge"),
        ([[2, 3, "X"]], {}, "In/O New/O York/O now/O", "empty span"),
        (
            [[3, 9, "X"]],
            {"inside_token": "expand"},
            "In/O New/B-X York/I-X now/O",
            "span edge inside a token",
        ),
        ([[3, 9, "X"]], {}, "In/O New/B-X Yo/I-X rk/O now/O", None),
        (
            [[3, 9, "X"]],
            {"inside_token": "unknown"},
            "In/O New/None York/None now/O",
            "span edge inside a token",
        ),
        (
            [[7, 11, "Y"], [3, 11, "X"]],
            {"overlaps": "longest"},
            "In/O New/B-X York/I-X now/O",
            "overlapping span",
        ),
        (
            [[7, 11, "Y"], [3, 11, "X"]],
            {"overlaps": "shortest"},
            "In/O New/O York/B-Y now/O",
            "overlapping span",
        ),
    ],
)
def test_policies_are_applied_and_counted(read, spans, options, tagged, kind):
    corpus = read([{"text": "In New York now", "spans": spans}], **options)
    [record] = corpus.records
    assert " ".join(f"{token}/{tag}" for token, tag in zip(record.tokens, record.tags, strict=True)) == tagged
    assert corpus.warning_counts() == ({kind: 1} if kind else {})


def test_overlaps_can_be_errors(read):
    with pytest.raises(InputError, match=r"input:1: .*overlaps"):
        read([{"text": "New York", "spans": [[0, 8, "X"], [4, 8, "Y"]]}], overlaps="error")


def test_long_texts_are_split_without_cutting_anyones_span(read):
    unit = 'They saw Help! Again today. "It rained."\n'
    text = unit * 10
    titles = [[start + 9, start + 20, "FILM"] for start in range(0, len(text), len(unit))]
    records = read([{"id": "d", "text": text, "annotations": {"kim": [], "lee": titles}}]).records
    assert [record.text for record in records] == ["They saw Help! Again today.", '"It rained."'] * 10
    found = []
    for record in records:
        base = int(record.id.removeprefix("d@"))
        assert [text[base + start : base + end] for start, end in record.offsets] == record.tokens
        for first, last, label in Scheme.BIO.spans(record.annotations["lee"]):
            found.append([base + record.offsets[first][0], base + record.offsets[last - 1][1], label])
    assert found == titles


def test_text_with_no_sentence_end_is_still_cut(read):
    records = read([{"text": "word " * 1200, "spans": []}]).records
    assert [record.length for record in records] == [500, 500, 200]


def test_chinese_spans(read):
    item = {"text": "我在北京", "spans": [[2, 4, "LOC"]]}
    assert read([item], language="zh").records[0].tags == ["O", "O", "B-LOC", "I-LOC"]
    among_english = [item, *({"text": f"Oslo {n}", "spans": [[0, 4, "LOC"]]} for n in range(5))]
    assert "text in another script tokenised as English" in read(among_english).warning_counts()


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.text(st.one_of(st.characters(), st.sampled_from(" \n\xa0.'a\ud83d"))))
def test_tokens_cover_all_but_white_space(text):
    assert "".join(text[start:end] for start, end in tokenize(text, "en")) == "".join(text.split())


def test_any_length_is_tokenised():
    text = "Oslo. " * 4000 + "x" * 1_100_000
    offsets = tokenize(text, "en")
    assert [text[start:end] for start, end in offsets[:8000]] == ["Oslo", "."] * 4000
    assert offsets[-1][1] == len(text)


@pytest.mark.parametrize("language, message", [("th", "pip install pythainlp"), ("klingon", "no language")])
def test_languages_that_cannot_be_loaded(monkeypatch, language, message):
    monkeypatch.setitem(sys.modules, "pythainlp.tokenize", None)
    with pytest.raises(InputError, match=message):
        blank_pipeline(language)
