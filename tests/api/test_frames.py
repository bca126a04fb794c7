"""`to_frame` lines up with the frame that was read."""

import numpy
import pandas
import pytest
from pandas.testing import assert_frame_equal

from allennlp_multisource import api


@pytest.fixture
def frame():
    columns = {
        "review": ["It boils very fast", None, "It leaks at the lid", "  ", "Nobody saw this one"],
        "shop": pandas.Categorical(["north", "south", "north", "east", "west"]),
        "sent": pandas.date_range("2030-01-01", periods=5, tz="UTC"),
        "confidence": [0.1, 0.2, None, 0.4, 0.5],
        "rater1": [1, -1, -1, 1, None],
        "rater2": [1, -1, 0, 1, None],
        "rater3": [1, 0, -1, 1, None],
    }
    return pandas.DataFrame(columns, index=[9, 3, 3, 7, 1])


def test_a_consensus_has_the_frames_rows_index_and_types(frame):
    out = api.aggregate(frame).to_frame()
    kept = out.drop(columns=["label", "confidence", "score"]).rename(
        columns={"confidence_input": "confidence"}
    )
    assert_frame_equal(kept, frame)
    assert out["label"].tolist() == [1, -1, -1, 1, pandas.NA]
    assert out["confidence"].notna().tolist() == [True] * 4 + [False]


def test_a_corpus_has_a_column_for_each_source(frame):
    out = api.read(frame).to_frame()
    assert list(out.columns) == list(frame.columns) and out["rater2"].tolist() == [1, -1, 0, 1, pandas.NA]


def test_a_users_label_is_kept_beside_ours(frame):
    frame["label"] = list("vwxyz")
    out = api.aggregate(api.read(frame, label_field=["rater1", "rater2"]), "mvt").to_frame()
    assert out["label_input"].tolist() == list("vwxyz") and out["label"].iloc[0] == 1


def test_digits_that_were_text_stay_text():
    frame = pandas.DataFrame({"text": ["a", "b"], "kim": ["1", "2"], "lee": ["1", "2"]})
    assert api.aggregate(frame, "mvt").to_frame()["label"].tolist() == ["1", "2"]


def test_a_row_for_each_judgement_gives_the_items_columns_and_never_a_workers():
    rows = [
        {"item_id": item, "text": f"Text {item}", "url": f"u{item}", "batch": "b", "worker": worker}
        | {"country": "NO", "seconds": item + age, "years": age, "label": "ab"[item % 2]}
        for item in (5, 2, 8)
        for worker, age in (("kim", 30), ("lee", 40))
    ]
    corpus = api.read(pandas.DataFrame(rows).set_index(["item_id", "worker"]))
    assert corpus.records[0].document.fields == {"item_id": 5, "url": "u5", "batch": "b"}
    out = api.aggregate(corpus, "mvt").to_frame()
    assert list(out.columns) == ["item_id", "text", "url", "batch", "label", "confidence"]
    assert out["item_id"].to_dict() == {0: 5, 1: 2, 2: 8}


@pytest.mark.parametrize("columns", [["text", "kim", "lee"], ["kim", "lee"]])
def test_the_levels_of_an_index_are_no_annotators(columns, tmp_path):
    ratings = [1, 2, 3, 1, 2, 3]
    index = pandas.MultiIndex.from_arrays([ratings, range(6)], names=["site", "wave"])
    texts = [f"This is text {number}" for number in range(6)]
    frame = pandas.DataFrame({"text": texts, "kim": ratings, "lee": ratings}, index)[columns]
    assert api.read(frame).sources == ["kim", "lee"]
    assert api.aggregate(frame, "mvt").to_frame()["label"].to_dict() == frame["kim"].to_dict()
    assert api.read(frame, label_field=["site", "kim"]).sources == ["site", "kim"]
    frame.to_parquet(tmp_path / "frame.parquet")
    assert api.read(tmp_path / "frame.parquet").sources == ["kim", "lee"]


def test_a_long_text_with_spans_is_one_row():
    text = "Nothing happens in this sentence at all. " * 10 + "Ada left."
    spans = [[len(text) - 9, len(text) - 6, "PER"]]
    frame = pandas.DataFrame(
        {"text": [text, "No one"], "kim": [spans, []], "lee": [spans, []]}, index=["p", "q"]
    )
    out = api.aggregate(frame, "mvt").to_frame()
    assert [[span["text"] for span in own] for own in out["spans"]] == [["Ada"], []]
    assert list(out.index) == ["p", "q"] and "confidence" in out


def test_several_texts_stay_apart(tmp_path):
    rows = [{"premise": "It is red", "hypothesis": "It is not", "pair": 7, "kim": ["no", "odd"], "lee": []}]
    corpus = api.read(rows, text_field=["premise", "hypothesis"], label_field=["kim", "lee"])
    assert corpus.records[0].document.texts == {"premise": "It is red", "hypothesis": "It is not"}
    assert corpus.to_frame().to_dict("records") == rows
    api.write(corpus, path := tmp_path / "out.csv")
    assert path.read_text("utf-8-sig").startswith("id,premise,hypothesis,kim,lee,pair\n")


def test_cells_may_be_arrays():
    frame = pandas.DataFrame(
        {"text": ["a", "b"], "kim": [numpy.array(["x", "y"]), []], "lee": [("x",), {"y"}]}
    )
    assert api.read(frame).to_frame().to_dict("list") == {
        "text": ["a", "b"],
        "kim": [["x", "y"], []],
        "lee": [["x"], ["y"]],
    }


def test_truth_values_come_back_as_such():
    corpus = api.read([{"text": "a", "label": True}, {"text": "b", "label": False}])
    assert corpus.to_dicts()[0]["label"] == "true" and corpus.to_frame()["label"].tolist() == [True, False]


def test_options_take_any_collection_of_names_and_integer_labels():
    frame = pandas.DataFrame({"text": ["a", "b"], 0: [1, 9], 1: [1, 2]})
    corpus = api.read(frame, label_field=frame.columns[1:], label_map={9: "?", 2: 3})
    assert [record.annotations for record in corpus.records] == [{"0": ["1"], "1": ["1"]}, {"1": ["3"]}]
