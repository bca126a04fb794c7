"""Coding sheets and crowd platforms' results are read rightly at once, or after one question."""

import csv
import io
import json
import shlex
from pathlib import Path
from random import Random

import pandas
import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.corpus.writers.writing import write_corpus

TABLES = Path(__file__).parents[2] / "fixtures" / "inputs" / "tables"
EXPECTED = json.loads((TABLES / "expected.json").read_text("utf-8"))
REFUSED = {"argilla_arrays.csv", "spacy2_train.json"}


def printed_command(error):
    [command] = [line for line in error.splitlines() if line.startswith("allennlp-multisource ")]
    return shlex.split(command)[1:]


@pytest.fixture
def convert(capsys):
    """Return the records of a file, and the flags that its error added to the command, if it had one."""

    def run(path, *options):
        words, added = ["convert", str(path), *options], []
        if main(words):
            again = printed_command(capsys.readouterr().err)
            assert main(again) == 0, capsys.readouterr().err
            added = again[len(words) :]
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()], added

    return run


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - REFUSED))
def test_a_sample_is_read_at_once_or_by_the_command_in_its_error(name, convert):
    records, _ = convert(TABLES / name, *EXPECTED[name].get("options", ()))
    pairs = zip(records, EXPECTED[name]["records"], strict=True)
    assert [{key: found.get(key) for key in wanted} for found, wanted in pairs] == EXPECTED[name]["records"]


@pytest.mark.parametrize("name", sorted(REFUSED))
def test_a_sample_of_unknown_shape_is_refused(name):
    with pytest.raises(api.InputError, match=name):
        api.read(TABLES / name)


# Generated sheets. Each item has a true class and rating, which annotators give four times in five.
RANDOM = Random(0)
ITEMS = range(60)
CLASSES = ["praise", "fault", "query"]
TEXTS = [f"This is remark number {item} about the kettle" for item in ITEMS]


def opinions(values, people=3):
    truths = [RANDOM.choice(values) for _ in ITEMS]
    return [
        [each if RANDOM.random() < 0.8 else RANDOM.choice(values) for each in truths] for _ in range(people)
    ]


def noise(values, size=60):
    return [RANDOM.choice(values) for _ in range(size)]


A, B, C = opinions(CLASSES)
R, S, T = opinions("12345")
U, V, W = opinions("12345")
X, Y, Z = opinions("01")
MAJORITY = [max(row, key=row.count) for row in zip(A, B, C, strict=True)]
IDS = [f"k{item}" for item in ITEMS]
WHO = ["w1"] * 60 + ["w2"] * 60 + ["w3"] * 60
LONG = {"w1": A, "w2": B, "w3": C}
SHEETS = {
    "a majority under any name": (
        {"Satz": TEXTS, "ana": A, "bo": B, "cy": C, "Fazit": MAJORITY},
        {"ana": A, "bo": B, "cy": C},
        "asks",
    ),
    "a sum": (
        {
            "text": TEXTS,
            "ana": X,
            "bo": Y,
            "cy": Z,
            "suma": [int(x) + int(y) + int(z) for x, y, z in zip(X, Y, Z, strict=True)],
        },
        {"ana": X, "bo": Y, "cy": Z},
        "",
    ),
    "a flag of agreement": (
        {"text": TEXTS, "ana": X, "bo": Y, "igual": [int(x == y) for x, y in zip(X, Y, strict=True)]},
        {"ana": X, "bo": Y},
        "",
    ),
    "a confidence": (
        {"text": TEXTS, "ana": R, "bo": S, "confidence_ana": noise("12345")},
        {"ana": R, "bo": S},
        "",
    ),
    "facts about the item": (
        {"no": list(ITEMS), "shop": noise("pq"), "frase": TEXTS, "ana": A, "bo": B, "stars": R},
        {"ana": A, "bo": B},
        "",
    ),
    "another question on one scale": (
        {"text": TEXTS, "coder1": R, "coder2": S, "urgency": U},
        {"coder1": R, "coder2": S},
        "",
    ),
    "a spammer": (
        {"text": TEXTS, "ana": A, "bo": B, "cy": (spam := noise(CLASSES))},
        {"ana": A, "bo": B, "cy": spam},
        "asks",
    ),
    "questions after coders": (
        {"text": TEXTS, "ana_ease": R, "ana_use": U, "bo_ease": S, "bo_use": V},
        {"ana_ease": R, "bo_ease": S},
        "asks",
    ),
    "numbered questions": (
        {"text": TEXTS, "Q1_A": R, "Q2_A": U, "Q1_B": S, "Q2_B": V},
        {"Q1_A": R, "Q1_B": S},
        "asks",
    ),
    "questions without a pattern": (
        {"text": TEXTS, "ana": R, "bo": S, "cy": U, "di": V},
        {"ana": R, "bo": S},
        "asks",
    ),
    "numbered labels": ({"text": TEXTS, "label": A, "label2": B}, {"label": A, "label2": B}, ""),
    "numbered annotators": ({"text": TEXTS, "1": R, "2": S}, {"1": R, "2": S}, ""),
    "Chinese names": (
        {
            "编号": list(ITEMS),
            "句子": [f"这是关于水壶的第{item}条评论" for item in ITEMS],
            "标注员1": X,
            "标注员2": Y,
        },
        {"标注员1": X, "标注员2": Y},
        "",
    ),
    "no text": ({"bild": IDS, "ana": A, "bo": B}, {"ana": A, "bo": B}, ""),
    "no id either": ({"group": noise("pq"), "ana": A, "bo": B}, {"ana": A, "bo": B}, ""),
    "words that were rated": ({"word": IDS, "rater1": R, "rater2": S}, {"rater1": R, "rater2": S}, ""),
    "answers of several words": (
        {
            "post": TEXTS,
            "ana": (said := [[f"I would say {cell}" for cell in each] for each in (A, B)])[0],
            "bo": said[1],
        },
        {"ana": said[0], "bo": said[1]},
        "",
    ),
    "a judge": ({"text": TEXTS * 3, "judge": WHO, "verdict": A + B + C}, LONG, ""),
    "Prolific": (
        {
            "PROLIFIC_PID": WHO,
            "rt": noise(range(900), 180),
            "stimulus": TEXTS * 3,
            "age": [20] * 60 + [31] * 120,
            "choice": A + B + C,
        },
        LONG,
        "",
    ),
    "an unknown word for the worker": (
        {"Teksti": TEXTS * 3, "Tekija": WHO, "Luokka": A + B + C},
        LONG,
        "asks",
    ),
    "three unknown names": ({"kuva": IDS * 3, "kuka": WHO, "mika": A + B + C}, LONG, "asks"),
    "an id for each judgement": (
        {"id": list(range(180)), "image_id": IDS * 3, "worker": WHO, "label": A + B + C},
        LONG,
        "",
    ),
    "a worker's own words": (
        {
            "post": TEXTS * 3,
            "worker": WHO,
            "why": [f"I thought so for reason {n}" for n in range(180)],
            "label": A + B + C,
        },
        LONG,
        "",
    ),
    "noise beside the answer": (
        {"text": TEXTS * 3, "worker": WHO, "screen": noise("ab", 180), "mood": A + B + C},
        LONG,
        "",
    ),
    "a column of questions": (
        {
            "text": TEXTS * 4,
            "rater": WHO[:120] * 2,
            "frage": ["ease"] * 120 + ["use"] * 120,
            "value": R + S + U + V,
        },
        {"w1": R, "w2": S},
        "asks",
    ),
    "two answers a row": (
        {"text": TEXTS * 2, "rater": WHO[:120], "ease": R + S, "use": U + V},
        {"w1": R, "w2": S},
        "asks",
    ),
    "nobody named": (
        {"id": IDS * 3, "text": TEXTS * 3, "label": A + B + C},
        {"1": A, "2": B, "3": C},
        "asks",
    ),
    "a name beside each label": (
        {
            "text": TEXTS,
            "worker1_id": ["p"] * 60,
            "worker1_answer": A,
            "worker2_id": ["q"] * 60,
            "worker2_answer": B,
        },
        {"p": A, "q": B},
        "",
    ),
    "a code for no answer": (
        {"text": TEXTS, "ana": R, "bo": ["99", *S[1:]]},
        {"ana": R, "bo": [None, *S[1:]]},
        "asks",
    ),
    "a slider": (
        {
            "text": TEXTS,
            "ana": (
                fine := [[str(20 * int(cell) - RANDOM.randrange(20)) for cell in each] for each in (R, S)]
            )[0],
            "bo": fine[1],
        },
        {"ana": fine[0], "bo": fine[1]},
        "",
    ),
    "two doubts": (
        {"text": TEXTS * 2, "who": WHO[:120], "ease": R + S, "use": U + V},
        {"w1": R, "w2": S},
        "asks",
    ),
    "a survey": (
        {
            "Timestamp": ["2030/01/02 10:00:00"] * 3,
            "Name": list(LONG),
            **{text: [R[at], S[at], T[at]] for at, text in enumerate(TEXTS)},
        },
        {"w1": R, "w2": S, "w3": T},
        "asks",
    ),
    "numbered questions beside a participant": (
        {"participant": list(LONG), **{f"Q{at}": [R[at], S[at], T[at]] for at in ITEMS}},
        {"w1": R, "w2": S, "w3": T},
        "asks",
    ),
    "work that was not approved": (
        {"text": TEXTS * 3, "worker": WHO, "mood": A + B + C, "approved": ["true"] * 120 + ["false"] * 60},
        {"w1": A, "w2": B},
        "",
    ),
    "a criterion for each group of raters": (
        {
            "sentence_id": IDS * 3,
            "rater": WHO,
            "rating_criterion": ["ease"] * 120 + ["use"] * 60,
            "rating": R + S + U,
        },
        {"w1": R, "w2": S},
        "asks",
    ),
    "prices that hold every rating": (
        {
            "text": TEXTS,
            "ana": R,
            "bo": S,
            "price": [*range(1, 6), *(int(cell) * 20 + at for at, cell in enumerate(R[5:]))],
        },
        {"ana": R, "bo": S},
        "",
    ),
    "negative numbers as accountants write them": (
        {
            "text": TEXTS,
            "ana": [cell.replace("1", "(1)") for cell in R],
            "bo": [cell.replace("1", "1-") for cell in S],
        },
        {"ana": [cell.replace("1", "-1") for cell in R], "bo": [cell.replace("1", "-1") for cell in S]},
        "asks",
    ),
    "a rater a row": ({"rater": list(LONG), **{f"img{at}": [A[at], B[at], C[at]] for at in ITEMS}}, LONG, ""),
}


def as_csv(columns, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        [columns, *zip(*columns.values(), strict=True)]
    )
    return text.getvalue()


def by_annotator(records):
    names = dict.fromkeys(name for record in records for name in record.get("annotations", ()))
    return {name: [record.get("annotations", {}).get(name) for record in records] for name in names}


@pytest.mark.parametrize("name", SHEETS)
def test_a_sheet_reads_alike_however_it_is_saved(name, save, convert, tmp_path):
    columns, expected, asks = SHEETS[name]
    frame = pandas.DataFrame(columns)
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "indexed.csv")
    save(as_csv(columns, ";"), "a.csv"), save(as_csv(columns, "\t"), "a.txt")
    for path in sorted(tmp_path.iterdir()):
        records, added = convert(path)
        assert (by_annotator(records), bool(added)) == (expected, bool(asks)), (path.name, added)


def test_counts_of_votes_become_votes(save, convert):
    counts = {name: [row.count(name) for row in zip(A, B, C, strict=True)] for name in CLASSES}
    records, added = convert(save(as_csv({"text": TEXTS, **counts}), "a.csv"))
    assert added[-1] == "counts"
    assert [sorted(each["annotations"].values()) for each in records] == list(
        map(sorted, zip(A, B, C, strict=True))
    )


def test_a_heading_over_several_columns(save, convert):
    body = as_csv({"text": TEXTS, "a": R, "b": U, "c": S, "d": V}).partition("\n")[2]
    records, added = convert(save(f"text,Ana,,Bo,\n,ease,use,ease,use\n{body}", "a.csv"))
    assert (by_annotator(records), added) == ({"Ana ease": R, "Bo ease": S}, ["--question", "ease"])


def test_questions_that_go_together_in_a_file_for_each_coder(save, convert):
    save(as_csv({"text": TEXTS, "rude": A, "harsh": B}), "all/ana.csv")
    records, _ = convert(save(as_csv({"text": TEXTS, "rude": C, "harsh": B}), "all/bo.csv").parent)
    assert by_annotator(records) == {"ana": A, "bo": C}


@pytest.mark.parametrize(
    "answers",
    [
        lambda a, b: {"ratings": [{"rater": "p", "mood": a}, {"rater": "q", "mood": b}]},
        lambda a, b: {"annotations": [{"annotator_id": "p", "label": a}, {"annotator_id": "q", "label": b}]},
        lambda a, b: {"annotators": {"annotator_id": ["p", "q"], "label": [a, b]}},
        lambda a, b: {"labels": [a, b], "annotators": ["p", "q"]},
        lambda a, b: {"annotators": ["p", "q"], "gender_annotators": ["f", "f"], "labels_task1": [a, b]},
        lambda a, b: {"labels": {"p": a, "q": b}},
    ],
)
def test_answers_within_a_row(answers):
    rows = [{"text": text, **answers(a, b)} for text, a, b in zip(TEXTS, A, B, strict=True)]
    assert by_annotator(api.read(rows).to_dicts()) == {"p": A, "q": B}


def test_every_doubt_is_in_one_question(save, convert):
    sheet = {
        "premise": TEXTS,
        "hypothesis": [f"It is not {text[8:]}" for text in TEXTS],
        "ana": R,
        "bo": ["?!", *S[1:]],
    }
    records, added = convert(save(as_csv(sheet), "it's a.csv"))
    assert added == ["--text-field", "premise,hypothesis", "--label-map", "?!=?"]
    assert records[0]["text"] == f"{TEXTS[0]}\n\n{sheet['hypothesis'][0]}"


def test_in_python_the_error_has_the_columns_and_the_call():
    data = pandas.DataFrame(SHEETS["a spammer"][0])
    with pytest.raises(api.InputError) as error:
        api.read(data, language="de")
    *_, column, _, _, call = str(error.value).splitlines()
    assert column.split() == ["cy", repr(spam[0])] and "language='de'" in call
    assert eval(call).sources == ["ana", "bo", "cy"]


def test_an_option_wins(read):
    sheet = as_csv({"text": TEXTS, "Is it good, or not?": A, "confidence": noise(CLASSES), "worker": IDS})
    corpus = read(sheet, label_field=["Is it good, or not?", "confidence"], annotator_field="none")
    assert corpus.sources == ["Is it good, or not?", "confidence"]
    assert not read(sheet, label_field="none").records[0].is_labelled


def test_named_questions_are_read_one_at_a_time(read):
    sheet = as_csv({"text": TEXTS, "ease": R, "use": U})
    corpus = read(sheet, label_field="ease,use", columns_are="questions", question="ease")
    assert [record.tags[0] for record in corpus.records] == R


def test_a_document_to_classify_may_be_a_list_of_words(read):
    [record] = read([{"post_tokens": ["It", "leaks"], "label": "fault"}]).to_dicts()
    assert record == {"text": "It leaks", "label": "fault"}


def test_typed_cells_never_become_text(tmp_path):
    rows = [{"text": " Ada left", "annotator": "kim", "start": 1, "end": 4, "label": "PER"}]
    (frame := pandas.DataFrame(rows)).to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    for data in (rows, [rows[0] | {"extra": [1]}], frame, *tmp_path.iterdir()):
        assert api.read(data).records[0].annotations == {"kim": ["B-PER", "O"]}


def test_a_pool_has_no_labels_unless_the_user_says_so():
    pool = TABLES.parent / "commands" / "pool_with_region.csv"
    assert not any(record.is_labelled for record in api.read(pool, raw_text=True).records)
    assert api.read(pool, raw_text=True, label_field="region").records[0].tags == ["north"]


def test_a_stored_plan_is_not_guessed_again(read):
    plan = read(as_csv({"post": TEXTS, "ana": A, "bo": B})).options.plan
    assert plan == [{"post": "text", "ana": "source", "bo": "source"}]
    assert read(as_csv({"post": TEXTS, "ana": A, "bo": R}), plan=plan).sources == ["ana", "bo"]


@pytest.mark.parametrize(
    "reply", ["Travel.", "**Topic:** Travel", '```json\n{"topic": "Travel", "reason": "It is a trip"}\n```']
)
def test_a_models_classes(reply, read):
    body = {"choices": [{"message": {"role": "assistant", "content": reply}}]}
    corpus = read([{"text": "We flew south", "response": {"body": body}}])
    assert corpus.records[0].annotations == {"input": ["Travel"]}


def test_fasttext_with_several_classes(read):
    corpus = read("__label__late __label__dear It came\nFine , really __label__good\n")
    assert [(each["text"], each["labels"]) for each in corpus.to_dicts()] == [
        ("It came", ["dear", "late"]),
        ("Fine , really", ["good"]),
    ]


@pytest.mark.parametrize("name", [name for name, (_, _, asks) in SHEETS.items() if not asks])
def test_columns_give_the_labels_that_documents_give(name, read, monkeypatch):
    sheet = as_csv(
        {
            key: [*cells[:-1], ""] if cells in (B, S, A + B + C) else cells
            for key, cells in SHEETS[name][0].items()
        }
    )
    with monkeypatch.context() as patched:
        patched.delattr("allennlp_multisource.corpus.tables.reading.documents_of_rows")
        direct = read(sheet)
    monkeypatch.setattr("allennlp_multisource.corpus.tables.reading.class_labels", lambda rows: None)
    corpus = read(sheet)
    assert (direct.to_dicts(), direct.sources, direct.notes) == (
        corpus.to_dicts(),
        corpus.sources,
        corpus.notes,
    )
    assert [each.origin for each in direct.records] == [each.origin for each in corpus.records]


@pytest.mark.parametrize("method", ["auto", "mvt"])
def test_a_consensus_is_written_from_its_columns_as_from_its_records(method, read, tmp_path):
    sheet = {
        "text": ["=1", *TEXTS[1:]],
        "id": ["", *IDS[1:]],
        "domain": noise(["a", ""]),
        "ana": [*A[:-1], ""],
        "bo": [*B[:-1], ""],
    }
    consensus = api.aggregate(read(as_csv(sheet)), method)
    assert consensus.rows.documents.columns
    write_corpus(consensus.rows, tmp_path / "columns.csv")
    write_corpus(list(consensus.records), tmp_path / "records.csv")
    assert (tmp_path / "columns.csv").read_bytes() == (tmp_path / "records.csv").read_bytes()


def test_a_list_of_objects_that_hides_the_text_is_not_offered_as_the_labels(capsys):
    assert main(["convert", str(TABLES / "spacy2_train.json")])
    assert "--label-field paragraphs" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            as_csv({"text": TEXTS * 2, "worker": WHO[:120], "span": ["remark"] * 120, "label": A + B}),
            "spans without offsets",
        ),
        ([{"text": text, "label": [0.25, 0.75]} for text in TEXTS], "hold fractions"),
        ("<corpus>\n" + "<w>Ada</w> <pos>NNP</pos>\n" * 9 + "</corpus>\n", "markup"),
        ("% Reviews\n@relation reviews\n@attribute class {a,b}\n@data\n'It leaks a lot',a\n", "ARFF"),
    ],
)
def test_what_only_looks_like_classes_is_refused(content, cause, read):
    with pytest.raises(api.InputError, match=cause):
        read(content)


def test_phrases_that_each_annotator_chose_are_no_ids(read):
    phrases = ["This", "remark", "number", "about", "the", "kettle"]
    sheet = {"text": TEXTS * 4, "worker": WHO[:120] * 2, "piece": [phrases[at // 40] for at in range(240)]}
    with pytest.raises(api.InputError, match="`piece` hold spans without offsets"):
        read(as_csv(sheet | {"label": (A + B) * 2}))


@pytest.mark.parametrize("title", ["Round two of the labelling\n", "Round two of the labelling,,\n"])
def test_a_title_above_a_table_without_a_header_is_no_item(title, save):
    body = as_csv({"text": TEXTS, "1": A, "2": B}).partition("\n")[2]
    assert by_annotator(api.read(save(title + body, "a.csv")).to_dicts()) == {"1": A, "2": B}


@pytest.mark.parametrize(
    ("votes", "meaning"),
    [
        (lambda *row: dict(zip("pqr", row, strict=True)), []),
        (lambda *row: {name: row.count(name) for name in CLASSES}, ["--columns-are", "counts"]),
    ],
)
def test_an_object_of_votes(votes, meaning, save, convert):
    rows = list(zip(A, B, C, strict=True))
    records, added = convert(
        save([{"text": text, "votes": votes(*row)} for text, row in zip(TEXTS, rows, strict=True)])
    )
    assert added == ["--label-field", "votes", *meaning]
    assert [sorted(each["annotations"].values()) for each in records] == list(map(sorted, rows))


def test_whole_ids_lose_the_point_that_pandas_gave_them(read):
    corpus = read("id,text,label\n1.0,Fine,a\n,Dull,b\n3.0,Odd,a\n")
    assert [record.id for record in corpus.records] == ["1", None, "3"]


@pytest.mark.parametrize(
    "form", [lambda cell: {"label": cell}, lambda cell: {each: each == cell for each in CLASSES}]
)
def test_a_forms_answers_in_one_cell(form, save, convert):
    answers = [json.dumps([{"mood": form(cell)}]) for cell in A + B + C]
    sheet = {"Input.text": TEXTS * 3, "WorkerId": WHO, "Answer.taskAnswers": answers}
    assert by_annotator(convert(save(as_csv(sheet), "a.csv"))[0]) == LONG


def test_in_a_short_sheet_a_sum_and_another_question_do_not_vote(read):
    ticks = [0, 1, 1, 0, 1, 0]
    sheet = {"text": TEXTS[:6], "ana": ticks, "bo": ticks, "yes": [2 * each for each in ticks]}
    assert read(as_csv(sheet)).sources == ["ana", "bo"]
    corpus = read(as_csv({"text": TEXTS[:12], "coder1": R[:12], "coder2": S[:12], "urgency": U[:12]}))
    assert corpus.sources == ["coder1", "coder2"]
