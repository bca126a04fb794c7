"""Tables that the usual reading would get wrong in silence: each is read rightly, or the user is asked."""

import pytest

from allennlp_multisource.errors import InputError

TEXTS = [f"This is the text {word}" for word in ("one", "two", "three", "four", "five", "six")]


def sheet(**columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


QUESTIONS = {
    "rows with one text that differ in a second": (
        sheet(
            text=[TEXTS[0]] * 4,
            claim=[TEXTS[1]] * 2 + [TEXTS[2]] * 2,
            annotator=["kim", "lee"] * 2,
            label="aabb",
        ),
        {"text_field": ["text", "claim"]},
    ),
    "names beside the labels, under headings that do not say so": (
        sheet(text=TEXTS, marked_1="pqrpqr", marked_2="qrpqrp", tone_1="ababab", tone_2="ababaa"),
        {"annotator_field": ["marked_1", "marked_2"], "label_field": ["tone_1", "tone_2"]},
    ),
    "an object whose keys are questions": (
        [
            {"text": text, "label": {"tone": "ab"[at % 2], "topic": "uv"[at % 2]}}
            for at, text in enumerate(TEXTS)
        ],
        {"label_field": "label.tone"},
    ),
    "a list with a place for each annotator": (
        [{"text": text, "votes": [1, 1, at % 2]} for at, text in enumerate(TEXTS)],
        {"label_field": "votes", "columns_are": "annotators"},
    ),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_user_is_asked_and_the_suggestion_works(name, read):
    content, options = QUESTIONS[name]
    with pytest.raises(InputError) as raised:
        read(content)
    assert raised.value.problem.options == options
    assert all(record.is_labelled for record in read(content, **options).records)


def test_a_first_column_in_runs_names_the_sentences(read):
    corpus = read(sheet(nr=[7, 7, 8, 8], token=["Ada", "left", "Bo", "came"], tag=["B-PER", "O"] * 2))
    assert [record.tokens for record in corpus.records] == [["Ada", "left"], ["Bo", "came"]]


def test_the_start_and_end_of_an_utterance_are_no_offsets(read):
    corpus = read(sheet(text=TEXTS[:2], start=[0.5, 3.5], end=[3.25, 7.5], label="ab"))
    assert [row["label"] for row in corpus.to_dicts()] == ["a", "b"]


def test_a_minus_beside_a_plus_is_a_class(read):
    corpus = read(sheet(text=TEXTS, kim="+-+-+-", lee="+-+-++"))
    assert corpus.labels.count_types() == {"+": 7, "-": 5}


def test_rows_of_commas_among_tokens_are_no_tokens(read):
    corpus = read("sentence,token,tag\n1,Ada,B-PER\n1,,\n2,Bo,B-PER\n")
    assert [record.tokens for record in corpus.records] == [["Ada"], ["Bo"]]


def test_of_two_judgements_of_one_token_the_later_counts(read):
    corpus = read("sentence,position,token,annotator,label\n1,0,Ada,kim,B-LOC\n1,0,Ada,kim,B-PER\n")
    assert corpus.records[0].annotations == {"kim": ["B-PER"]}
    assert corpus.warning_counts() == {"repeated answer": 1}


def test_spans_on_tokens_without_a_text_go_by_the_tokens_offsets(read):
    corpus = read([{"tokens": ["Ada", "left"], "offsets": [[2, 5], [8, 12]], "spans": [[2, 5, "PER"]]}])
    assert corpus.records[0].tags == ["B-PER", "O"]


@pytest.mark.parametrize(
    ("meaning", "cell", "message"),
    [("classes", "maybe", "is not 1 or 0"), ("counts", 5000, "no count of votes")],
)
def test_a_cell_that_cannot_mean_what_the_option_says_is_refused(meaning, cell, message, read):
    content = sheet(text=TEXTS[:2], rude=[1, cell], spam=[0, 1])
    with pytest.raises(InputError, match=f"input:3: .*{message}"):
        read(content, label_field="rude,spam", columns_are=meaning)
