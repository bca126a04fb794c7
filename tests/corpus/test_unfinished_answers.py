"""What is not a finished answer is never read as one, and each annotator's work stays their own."""

from pathlib import Path

import pytest

from allennlp_multisource import api
from allennlp_multisource.corpus.tables.binary import least_expanded_size, sheets_of
from allennlp_multisource.errors import InputError

INPUTS = Path(__file__).parents[2] / "fixtures" / "inputs"
COMMANDS = INPUTS / "commands"
ENTITIES = '[{"text": "Ada", "type": "PER"}]'


def openai(message, finish_reason="stop", status_code=200):
    choice = {"message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    return {"response": {"status_code": status_code, "body": {"choices": [choice]}}, "error": None}


def anthropic(*blocks, stop_reason="end_turn"):
    message = {"type": "message", "role": "assistant", "content": list(blocks), "stop_reason": stop_reason}
    return {"result": {"type": "succeeded", "message": message}}


TEXT = {"type": "text", "text": ENTITIES}
DRAFT = {"type": "thinking", "thinking": '[{"text": "left", "type": "PER"}]'}
CALL = {"type": "tool_use", "name": "mark", "input": {"entities": [{"text": "Ada", "type": "PER"}]}}


@pytest.mark.parametrize(
    ("good", "other", "is_answer"),
    [
        (openai({"content": ENTITIES}), openai({"content": ENTITIES}, "length"), False),
        (openai({"content": ENTITIES}), openai({"content": None, "refusal": "No."}), False),
        (openai({"content": ENTITIES}), openai({"content": ENTITIES}, status_code=500), False),
        (openai({"content": ENTITIES}), {"response": None, "error": {"code": "batch_expired"}}, False),
        (anthropic(TEXT), anthropic(TEXT, stop_reason="max_tokens"), False),
        (anthropic(TEXT), anthropic(DRAFT), False),
        (anthropic(TEXT), anthropic(), False),
        (anthropic(TEXT), {"result": {"type": "errored", "error": {"type": "overloaded_error"}}}, False),
        (anthropic(TEXT), anthropic(DRAFT, TEXT), True),
        (anthropic(TEXT), anthropic({"type": "text", "text": "Here they are."}, CALL), True),
    ],
)
def test_a_batch_reply_counts_only_if_it_is_finished(save, good, other, is_answer):
    texts = save(
        [{"custom_id": "a", "text": "Ada came"}, {"custom_id": "b", "text": "Ada left"}], "texts.jsonl"
    )
    replies = save([{"custom_id": "b", **other}, {"custom_id": "a", **good}], "model.jsonl")
    found = {record.id: record.annotations for record in api.read([texts, replies]).records}
    answer = {"model": ["B-PER", "O"]}
    assert found == {"a": answer, "b": answer if is_answer else {}}


def test_unfinished_documents_are_read_on_request():
    assert api.read(INPUTS / "saved" / "inception_unfinished", unfinished=True).sources == ["kim", "lee"]


@pytest.mark.parametrize("name", ["inception_no_entities", "inception_other_layer"])
def test_a_document_without_the_layer_has_no_entities(name):
    first, second = api.read(COMMANDS / name, label_field="NamedEntity.value").records
    assert first.annotations["kim"] == ["B-PER", "O", "B-LOC"] and second.annotations["kim"] == ["O"] * 3


def test_layers_are_not_mixed():
    assert api.read(COMMANDS / "inception_no_entities").records[1].annotations["lee"] == ["O"] * 3
    with pytest.raises(InputError, match=r'Sentiment.*label_field="NamedEntity\.value"'):
        api.read(COMMANDS / "inception_other_layer")


def test_unnamed_columns_of_two_files_are_different_people():
    teams = [COMMANDS / "team_a.conll", COMMANDS / "team_b.conll"]
    assert api.read(teams).sources == ["team_a.1", "team_a.2", "team_b.1", "team_b.2"]
    with pytest.raises(InputError, match="given twice"):
        api.read(teams[:1] * 2)


@pytest.mark.parametrize(
    ("cell", "rows"), [("NA", "a,good,NA\nb,bad,good\n"), ("-1", "a,-1,0\nb,-1,1\nc,1,-1\nd,-1,-1\n")]
)
def test_a_cell_that_may_mean_no_answer_is_asked_about(read, cell, rows):
    with pytest.raises(InputError, match=f"--label-map='{cell}=\\?'"):
        read("text,kim,lee\n" + rows)
    assert len(read("text,kim,lee\n" + rows, label_map={cell: "?"}).records[0].sources) == 1
    assert len(read("text,kim,lee\n" + rows, label_map={cell: cell}).records[0].sources) == 2


def test_a_yes_to_one_span_says_nothing_of_the_rest(read):
    spans = [{"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 13, "label": "LOC"}]
    tasks = [
        {"text": "Ada left Rome", "spans": [span], "answer": "accept", "_view_id": "ner"} for span in spans
    ]
    assert read(tasks).records[0].annotations == {"input": ["B-PER", None, "B-LOC"]}


def test_a_stray_cell_far_to_the_right_and_a_carriage_return(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    for row in (["text", "label"], ["Fine_x000D_\nreally", "good"]):
        book.active.append(row)
    book.active.cell(2, 16_384, " ")
    book.save(tmp_path / "book.xlsx")
    assert len(sheets_of("", (tmp_path / "book.xlsx").read_bytes())["Sheet"][1][1]) == 2
    assert api.read(tmp_path / "book.xlsx").records[0].text == "Fine\r\nreally"


def test_a_parquet_files_size_is_known_before_it_is_expanded(tmp_path):
    import pyarrow
    from pyarrow import parquet

    texts = pyarrow.DictionaryArray.from_arrays([0] * 10_000, ["word " * 20_000])
    parquet.write_table(pyarrow.table({"text": texts}), tmp_path / "big.parquet", store_schema=False)
    assert least_expanded_size((tmp_path / "big.parquet").read_bytes(), 10**8) == 10**9


@pytest.mark.parametrize("ending", [{"done": True, "done_reason": "length"}, {"done": False}])
def test_an_answer_that_ollama_cut_off_is_none(ending, read):
    reply = {"text": "Ada left Oslo", "message": {"role": "assistant", "content": ENTITIES}}
    whole, cut = read([reply | {"done": True, "done_reason": "stop"}, reply | ending]).records
    assert whole.annotations == {"input": ["B-PER", "O", "O"]} and not cut.is_labelled


SEARCH = {"type": "web_search_call", "id": "ws", "status": "completed", "action": {"query": "left"}}
MESSAGE = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ENTITIES}]}


@pytest.mark.parametrize(
    "reply",
    [
        {"response": {"object": "response", "output": [SEARCH, MESSAGE]}},
        anthropic(
            {"type": "server_tool_use", "name": "web_search", "input": {"query": "left"}},
            {"type": "web_search_tool_result", "content": []},
            TEXT,
        ),
    ],
)
def test_a_models_own_search_is_no_entity(reply, read):
    corpus = read([{"text": "Ada left", **reply}])
    assert corpus.records[0].annotations == {"input": ["B-PER", "O"]} and not corpus.problems


def test_argillas_responses_of_unknown_status_are_not_taken_for_answers(read):
    given = [{"value": "good", "user_id": "kim"}, {"value": "bad", "user_id": "lee"}]
    record = {"fields": {"text": "Fine"}, "responses": {"mood": given}, "status": "pending"}
    with pytest.raises(InputError, match=r"flatten=True.*--unfinished"):
        read([record])
    assert read([record], unfinished=True).sources == ["kim", "lee"]
    assert read([record | {"status": "completed"}]).warning_counts() == {"responses without a status": 1}
    flat = {"text": "Fine", "status": "pending", "mood.responses": ["good", "bad"]}
    flat |= {"mood.responses.users": ["kim", "lee"], "mood.responses.status": ["submitted", "draft"]}
    assert read([flat]).sources == ["kim"]


def test_argillas_responses_must_each_have_a_user(read):
    flat = {"text": "Fine", "mood.responses": ["good", "bad"], "mood.responses.users": ["kim"]}
    with pytest.raises(InputError, match="the responses to mood cannot be parsed"):
        read([flat])


def test_a_wrong_value_is_named_by_the_keys_that_lead_to_it(read):
    task = {"data": {"text": "Ada"}, "annotations": [{"completed_by": 1, "result": [{"type": "labels"}]}]}
    with pytest.raises(InputError, match=r"input:1: `annotations\.result\.value` must be an object"):
        read([task])
