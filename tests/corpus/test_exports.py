"""The traps in each annotation tool's export, and the native JSON Lines."""

import json
import shutil

import pytest

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.errors import InputError

OSLO = {
    "type": "labels",
    "to_name": "text",
    "value": {"start": 3, "end": 7, "text": "Oslo", "labels": ["LOC"]},
}


def choice(*names):
    return [{"type": "choices", "value": {"choices": list(names)}}]


def test_label_studio(read):
    answers = [
        {"completed_by": None, "result": [OSLO, {"type": "relation"}, *choice("good")]},
        {"completed_by": {"id": 7}, "result": []},
        {"completed_by": 8, "skipped": True, "result": []},
    ]
    tasks = [
        {"data": {"text": "A longer decoy", "story": "In Oslo"}, "completions": answers},
        {"data": {"text": "Not done"}, "annotations": []},
    ]
    with pytest.raises(InputError, match="which of labels, choices holds the labels"):
        read(json.dumps(tasks, indent=2))
    corpus = read(json.dumps(tasks, indent=2), question="labels")
    assert corpus.records[0].annotations == {"unnamed": ["O", "B-LOC"], "7": ["O", "O"]}
    assert (corpus.records[1].tokens, corpus.records[1].is_labelled) == (["Not", "done"], False)
    assert "Cancelled annotations skipped: 1" in corpus.notes
    assert corpus.warning_counts()["relation left out"] == 1


def test_label_studio_choices(read):
    results = [choice("good"), choice("good", "bad"), []]
    answers = [{"completed_by": number, "result": result} for number, result in enumerate(results)]
    export = json.dumps([{"data": {"review": "Fine"}, "annotations": answers}])
    assert [each.classes for each in read(export).records[0].span_annotations.values()] == [
        ["good"],
        ["bad", "good"],
        [],
    ]
    corpus = read(export, overlaps="longest")
    assert (corpus.records[0].is_document, corpus.records[0].annotations) == (True, {"0": ["good"]})
    assert corpus.warning_counts() == {"several classes at once": 1}


def test_label_studio_span_of_an_edited_text(read):
    task = {"id": 4, "data": {"text": "Into Oslo"}, "annotations": [{"completed_by": 1, "result": [OSLO]}]}
    with pytest.raises(InputError, match=r"input:1 \(task 4\): .*should be 'Oslo'"):
        read(json.dumps([task]))


@pytest.mark.parametrize("policy, lee", [(None, None), ("unseen", None), ("no-entities", ["O", "O"])])
def test_doccano_zip_with_an_empty_list(save, tmp_path, policy, lee):
    entity = {"start_offset": 3, "end_offset": 7, "label": "LOC"}
    save([{"id": 1, "text": "In Oslo", "entities": [entity], "relations": []}], "members/kim.jsonl")
    save([{"id": 1, "data": "In Oslo", "label": []}], "members/lee.jsonl")
    archive = shutil.make_archive(tmp_path / "export", "zip", tmp_path, "members")
    corpus = read_corpus(archive, ReadOptions(empty_labels=policy))
    [record] = corpus.records
    assert (record.annotations["kim"], record.annotations.get("lee")) == (["O", "B-LOC"], lee)
    assert corpus.warning_counts().total() == (policy is None)


def test_doccano_all_names_nobody(save):
    path = save([{"text": "In Oslo", "label": [[3, 7, "LOC"]]}, {"text": "No", "label": []}], "all.jsonl")
    assert [record.tags for record in read_corpus(path).records] == [["O", "B-LOC"], ["O"]]


def test_doccano_classes_and_old_exports(read):
    assert read([{"text": "Fine", "label": ["good"]}]).records[0].annotations == {"input": ["good"]}
    spans = [
        {"start_offset": 0, "end_offset": 4, "label": name, "user": user} for user, name in enumerate("XY")
    ]
    assert read([{"text": "Oslo", "annotations": spans}]).records[0].annotations == {
        "0": ["B-X"],
        "1": ["B-Y"],
    }


def test_prodigy(read):
    def task(answer, label, **who):
        tokens = [{"text": word} for word in ("😀", "New", "York")]
        span = {"start": 3, "end": 11, "token_start": 1, "token_end": 2, "label": label}
        return {"text": "😀 New York", "tokens": tokens, "spans": [span], "answer": answer, **who}

    corpus = read(
        [
            task("accept", "ORG", _annotator_id="kim", _session_id="s"),
            task("accept", "LOC", _annotator_id="kim"),
            task("reject", "PER", _annotator_id="kim"),
            task("accept", "GPE", _session_id="lee"),
        ]
    )
    assert corpus.records[0].annotations == {"kim": ["O", "B-LOC", "I-LOC"], "lee": ["O", "B-GPE", "I-GPE"]}
    assert corpus.warning_counts() == {"repeated answer": 1}
    assert corpus.notes == ["Tasks skipped because their answer is reject: 1"]


def test_prodigy_answer_of_no_session_is_the_files(read):
    tasks = [{"text": "Fine", "accept": [name], "answer": "accept"} for name in ("good", "bad")]
    tasks[1]["_session_id"] = "lee"
    assert read(tasks).records[0].annotations == {"input": ["good"], "lee": ["bad"]}


@pytest.mark.parametrize("text_end, counted", [("\n", 1), ("\r\n", 2), ("\r\n", 1), ("\n", 2)])
def test_brat(save, text_end, counted):
    save(f"left and right arm{text_end}New{text_end}York", "kim/a.txt")
    new, york = 18 + counted, 21 + 2 * counted
    lines = [
        "T1\tBODY 0 4;15 18\tleft arm",
        f"T2\tLOC {new} {new + 3};{york} {york + 4}\tNew York",
        "R1\tNear Arg1:T1 Arg2:T2",
        "#1\tAnnotatorNotes T1\tunsure",
    ]
    path = save("\n".join(lines), "kim/a.ann")
    for given in (path, path.parent, path.parent.parent):
        corpus = read_corpus(given)
        assert corpus.records[0].annotations == {"kim": ["B-BODY", "O", "O", "B-BODY", "B-LOC", "I-LOC"]}
        assert not corpus.problems and sorted(corpus.labels.relations.label) == ["NEXT_PIECE", "Near"]


def test_brat_without_its_text(save):
    with pytest.raises(InputError, match=r"Put a\.txt beside it"):
        read_corpus(save("T1\tX 0 1\ta", "a.ann"))


@pytest.mark.parametrize(
    "item",
    [
        {"text": "In Oslo", "spans": [{"start": 3, "end": 7, "label": "LOC"}]},
        {"text": "In Oslo", "tokens": ["In", "Oslo"], "spans": [[3, 7, "LOC"]]},
        {"Words": ["In", "Oslo"], "ner_tags": ["O", "U-LOC"], "extra": 1},
    ],
)
def test_native_spellings(read, item):
    record = read([item]).records[0]
    assert (record.tokens, record.tags) == (["In", "Oslo"], ["O", "B-LOC"])


def test_native_unlabelled_text_follows_its_neighbours(read):
    assert read([{"sentence": "In Oslo."}]).records[0].tokens == ["In", "Oslo", "."]
    assert read([{"text": "In Oslo."}, {"text": "Fine", "label": 1}]).records[0].is_document
    assert read([{"text": "In Oslo"}, {"tokens": ["Hi"], "tags": ["O"]}]).records[0].tokens == ["In", "Oslo"]


@pytest.mark.parametrize(
    "line, message",
    [
        ('{"tokens": ["a", "b"], "tags": ["O"]}', "1 tags for 2 tokens"),
        ('{"tokens": "a b"}', "`tokens` must be a list"),
        ('{"tokens": ["a"]', "not valid JSON"),
        ('{"story": "a"}', "this has story"),
        ('{"text": "a", "spans": [[0, 5, "X"]]}', "does not lie in a text"),
        ('{"tokens": ["a"], "text": "b", "offsets": [[0, 1]]}', "`offsets` must give"),
        ('{"features": {"a": NaN}}', "finite number"),
        ('{"text": "a", "label": "good"}', "separate inputs"),
    ],
)
def test_native_errors(read, line, message):
    with pytest.raises(InputError, match=f"input:2: .*{message}"):
        read(f'{{"tokens": ["a"], "tags": ["O"]}}\n{line}\n{{"tokens": ["a"]}}\n')


def test_label_studio_names_are_kept_for_import(read):
    result = {**OSLO, "from_name": "ner", "to_name": "shown"}
    task = {"id": 9, "data": {"story": "In Oslo", "record_id": "d@5"}, "annotations": [{"result": [result]}]}
    corpus = read(json.dumps([task]))
    assert (corpus.export_names["label_studio"][:4], corpus.records[0].id) == (
        ("story", "ner", "shown", "labels"),
        "d@5",
    )


def test_label_studio_rows_of_classes(read):
    header = "annotation_id,annotator,id,mood,review,topic\n"
    rows = '1,1,1,good,So fine,art\n2,2,1,"{""choices"": [""bad"", ""odd""]}",So fine,art\n,,2,,Not yet,\n'
    with pytest.raises(InputError, match="which of mood, topic holds the labels"):
        read(header + rows)
    corpus = read(header + rows, label_field="mood", overlaps="longest")
    assert [record.annotations for record in corpus.records] == [{"1": ["good"]}, {}]
    assert corpus.warning_counts() == {"several classes at once": 1}


def test_label_studio_batches_of_one_user_keep_the_user(save, tmp_path):
    for name, text in {"may": "In Oslo", "june": "At Oslo"}.items():
        save([{"data": {"text": text}, "annotations": [{"completed_by": 1, "result": [OSLO]}]}], name)
    assert read_corpus(tmp_path).sources == ["1"]


@pytest.mark.parametrize("start, warnings", [(5, 0), (3, 1)])
def test_doccano_counts_utf16_units_unless_only_code_points_fit(read, start, warnings):
    corpus = read([{"text": "😀😀 Ada left", "label": [[start, start + 3, "PER"]]}])
    assert corpus.records[0].annotations["input"] == ["O", "O", "B-PER", "O"]
    assert corpus.warning_counts().total() == warnings


def test_prodigy_yes_or_no_on_several_classes(read):
    tasks = [
        {"text": "Goal", "label": label, "answer": verdict, "_view_id": "classification"}
        for label, verdict in [("SPORT", "accept"), ("ART", "reject")]
    ]
    [record] = read(tasks).records
    assert record.span_annotations["input"].classes == ["SPORT"] and not record.scopes
    assert read([*tasks, {**tasks[1], "text": "Ode"}]).records[1].scope("input").knows == {"ART"}
    assert read(tasks, label_field="ART").records[0].annotations == {"input": ["NOT_ART"]}


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=a.POS|PosValue
#T_SP=a.NamedEntity|identifier|value
#T_RL=a.Link|label|BT_a.NamedEntity


#Text=😀 a\\_b New
#Text=Yorker
1-1 10-12 😀 X _ _ _ _
1-2 13-16 a\\_b N * WORK\\_OF _ _
1-3 17-20 New N *[1]|*[2] LOC[1]|X[2] _ _
1-4 21-27 Yorker N _ _ _ _
1-4.1 21-25 York _ *[1] LOC[1] _ _
"""
WEBANNO = "\n".join(line if line[:1] == "#" else line.replace(" ", "\t") for line in WEBANNO.split("\n"))


def test_webanno(read):
    [record] = read(WEBANNO, overlaps="longest").records
    assert record.tokens == ["😀", "a_b", "New", "York", "er"]
    assert record.tags == ["O", "B-WORK_OF", "B-LOC", "I-LOC", "O"]
    assert read(WEBANNO, label_field="POS.PosValue").records[0].tags == ["X", "N", "N", "N"]


def test_an_inception_project(save, tmp_path):
    for name in ("annotation/a.txt/kim", "annotation/a.txt/INITIAL_CAS", "curation/a.txt/CURATION_USER"):
        save(WEBANNO, f"{name}.tsv")
    for name in ("source/a.txt", "exportedproject.json", "annotation_ser/a.txt/kim.ser"):
        save("Not labels", name)
    assert read_corpus(tmp_path).sources == ["kim", "CURATION_USER"]


def test_a_folder_for_each_document_is_told_from_one_for_each_annotator(save, tmp_path):
    for document, name in [("a", "kim"), ("a", "lee"), ("b", "kim"), ("b", "lee")]:
        save(f"{document} O\n", f"documents/{document}/{name}.conll")
        save(f"{document} O\n", f"people/{name}/{document}.conll")
    for folder in ("documents", "people"):
        assert [list(record.annotations) for record in read_corpus(tmp_path / folder).records] == [
            ["kim", "lee"]
        ] * 2


def test_wrench_spans_and_classes(read, save):
    def item(text, label, weak):
        return json.dumps({"0": {"data": {"text": text}, "label": label, "weak_labels": weak}})

    [record] = read(item(["New", "York"], [[0, 2, "LOC"]], [[], [[1, 2, "LOC"]]])).records
    assert (record.tags, record.annotations) == (["B-LOC", "I-LOC"], {"1": ["O", "O"], "2": ["O", "B-LOC"]})
    save('{"0": "ham", "1": "spam"}', "label.json")
    [record] = read(item("Win cash", 1, [-1, 0])).records
    assert (record.tags, record.annotations) == (["spam"], {"2": ["ham"]})
    uncovered = item("Win cash", 1, [-1, -1])
    assert read_corpus(save(uncovered, "test.json")).records[0].tags == ["spam"]
    assert not read_corpus(save(uncovered, "train.json")).records[0].is_labelled


def test_label_studio_rows_in_any_order_of_keys_lose_no_label(read):
    row = {"ner": [OSLO["value"]], "annotator": 1, "annotation_id": 1, "id": 1, "text": "In Oslo"}
    assert read([row]).records[0].annotations == {"1": ["O", "B-LOC"]}
    with pytest.raises(InputError, match=r"input:3 .*not of the type `labels`"):
        read([row, row | {"annotator": 2}, row | {"annotator": 3, "ner": '[{"start": 3, "en'}])


def as_doccano(save, is_marked):
    rows = [{"text": f"Oslo {n}", "label": [[0, 4, "LOC"]] * each} for n, each in enumerate(is_marked)]
    return save(rows, "all.jsonl")


def as_brat(save, is_marked):
    for number, each in enumerate(is_marked):
        save(f"Oslo {number}", f"kim/{number}.txt")
        path = save("T1\tLOC 0 4\tOslo\n" * each, f"kim/{number}.ann")
    return path.parent


@pytest.mark.parametrize("export", [as_doccano, as_brat])
@pytest.mark.parametrize("is_marked", [[1, 0, 1] * 5 + [0] * 20, [0] * 20 + [1, 0, 1] * 5])
def test_texts_that_nobody_opened_are_not_taken_to_have_no_entities(save, export, is_marked):
    path = export(save, is_marked)
    with pytest.raises(InputError, match=r"20 texts in a row have no spans.*--empty-labels unseen"):
        read_corpus(path)
    for policy, labelled in ("unseen", 10), ("no-entities", 35):
        records = read_corpus(path, ReadOptions(empty_labels=policy)).records
        assert (len(records), sum(record.is_labelled for record in records)) == (35, labelled)


@pytest.mark.parametrize("export", [as_doccano, as_brat])
def test_rare_entities_are_no_sign_of_unfinished_work(save, export):
    records = read_corpus(export(save, ([1] + [0] * 8) * 3 + [0] * 12)).records
    assert sum(record.is_labelled for record in records) == 39
