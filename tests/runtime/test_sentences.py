import textwrap
from itertools import pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from allennlp_multisource.runtime.schemes import Scheme
from allennlp_multisource.runtime.tagging import Splitting
from allennlp_multisource.runtime.tokenizing import blank_pipeline, sentence_starts, tokenize


def sentences(text, whole_up_to=0):
    whole, cuts = Splitting(Scheme.BIO, "en", whole_up_to).split(text)
    return [" ".join(whole.words[start:end]) for start, end in pairwise([0, *cuts, len(whole.words)])]


@settings(deadline=None)
@given(st.lists(st.sampled_from(["a", "B", ".", "?", "。", ")", "--", "$"]), min_size=1, max_size=12))
def test_the_rule_is_that_of_spacys_sentencizer(words):
    from spacy.pipeline import Sentencizer

    text = " ".join(words)
    document = Sentencizer()(blank_pipeline("en")(text))
    assert {0} | sentence_starts(text, tokenize(text), "en") == {each.start for each in document.sents}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Ada Lovelace\n\nvan Gogh", ["Ada Lovelace", "van Gogh"]),
        ("Ada\rGrace\u2029Kim", ["Ada", "Grace", "Kim"]),
        ('Dr. Lee left. "Why?" Kim\r\nasked.', ["Dr. Lee left .", '" Why ? "', "Kim asked ."]),
        ("", [""]),
    ],
)
def test_paragraphs_and_sentences(text, expected):
    assert sentences(text) == expected


def test_a_name_may_run_on_in_wrapped_text_and_not_in_a_list():
    sentence = "The prize of the society went to Ada Lovelace , who had come all the way from the north ."
    wrapped = textwrap.fill(sentence, 40)
    assert "Ada\nLovelace" in wrapped
    assert sentences(f"A heading\n{wrapped}") == ["A heading", sentence]
    rows = ["Ada Lovelace of the Analytical Society", "Grace Hopper of the United States Navy"]
    assert sentences("\n".join(rows)) == rows


def test_every_plain_number_is_split_as_spacy_splits_it():
    runs = ["".join(parts) for size in range(1, 5) for parts in product("018.,:/", repeat=size)]
    text = " x ".join([*runs, "1,024.50", "12:30:59", "1/2/2024"])
    assert [text[start:end] for start, end in tokenize(text)] == [
        each.text for each in blank_pipeline("en")(text)
    ]


def test_short_texts_may_stay_whole():
    assert sentences("Go. Now.", whole_up_to=4) == ["Go . Now ."]


@settings(deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from([*"aB1 .,'-(\n$", "cannot", "Dr", "n't", "10km", "e.g.", "Ill", " ", "é"]),
        max_size=12,
    ),
    st.sampled_from(["en", "de", "zh"]),
)
def test_tokens_are_spacys_though_each_run_is_split_only_once(parts, language):
    text = "".join(parts)
    expected = [
        (each.idx, each.idx + len(each)) for each in blank_pipeline(language)(text) if not each.is_space
    ]
    assert tokenize(text, language) == expected
