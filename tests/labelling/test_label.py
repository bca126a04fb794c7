import json
from pathlib import Path

import pytest

from allennlp_multisource import api
from allennlp_multisource.cli.main import main
from allennlp_multisource.documents.scopes import Scope

ARCHIVES = Path(__file__).parents[2] / "fixtures" / "archives" / "format_1"
TEXT = "Kaia flew from Port Elburg to Elburg in 1999.\nNothing is here, Kaian said.\n"


@pytest.fixture
def label(tmp_path, monkeypatch):
    """Write files, run `label` on the first, and read its output back."""
    monkeypatch.chdir(tmp_path)

    def run(files, *options, status=0):
        for name, content in files.items():
            Path(name).write_text(content, "utf-8")
        assert main(["label", next(iter(files)), *map(str, options), "-o", "new.jsonl"]) == status
        return None if status else api.read("new.jsonl")

    return run


def found(corpus, name="new"):
    return [
        (" ".join(record.tokens[start:end]), kind)
        for record in corpus.records
        for start, end, kind in corpus.scheme.spans(record.annotations[name])
    ]


def test_a_plain_list_is_a_source_that_abstains(label):
    corpus = label({"text.txt": TEXT, "LOC.txt": "Elburg\n\nPort  Elburg\nKai\n"}, "--patterns=LOC.txt")
    assert found(corpus) == [("Port Elburg", "LOC"), ("Elburg", "LOC")]
    assert [record.text for record in corpus.records] == TEXT.splitlines()
    assert all(record.scope("new") == Scope(knows=frozenset()) for record in corpus.records)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "\ufeffKaia\tPER\r\n1999\tYEAR\r\n"),
        ("list.csv", 'Kaia,PER\n1999,YEAR\n"Elburg, said",LOC\n'),
        ("list.csv", "Label;Count;Phrase\nPER;3;Kaia\nYEAR;1;1999\n"),
        (
            "list.jsonl",
            '{"label": "PER", "pattern": "Kaia"}\n{"label": "YEAR", "pattern": [{"SHAPE": "dddd"}]}',
        ),
        (
            "list.json",
            '[\n{"label": "PER", "pattern": [{"lower": "kaia"}]}, {"label": "YEAR", "pattern": "1999"}]',
        ),
        ("list.json", '{"PER": ["Kaia"], "YEAR": [[{"TEXT": {"REGEX": "^\\\\d+$"}}]]}'),
    ],
)
def test_each_form_of_rules(label, name, content):
    assert found(label({"text.txt": TEXT, name: content}, "--patterns", name)) == [
        ("Kaia", "PER"),
        ("1999", "YEAR"),
    ]


def test_a_phrase_is_found_however_the_file_splits_it(label):
    rows = [["Coca-Cola", "rose"], ["Coca", "-", "Cola"], ["the", "rapist"], ["therapist"], [*"在北京住"]]
    files = {
        "text.jsonl": "\n".join(json.dumps({"tokens": tokens}) for tokens in rows),
        "list.txt": "coca-cola\nTherapist\n北京",
    }
    corpus = label(files, "--patterns=list.txt", "--type=X", "--ignore-case", "--name=mine")
    assert [text for text, _ in found(corpus, "mine")] == ["Coca-Cola", "Coca - Cola", "therapist", "北 京"]


def test_chinese_is_not_tokenised_as_english(label, capsys):
    files = {"text.txt": "我昨天去了北京。", "LOC.txt": "北京"}
    label(files, "--patterns=LOC.txt", status=1)
    assert "--language zh" in capsys.readouterr().err
    assert found(label(files, "--patterns=LOC.txt", "--language=zh")) == [("北 京", "LOC")]


def test_a_phrase_with_two_types_is_no_opinion(label, capsys):
    files = {"text.txt": TEXT, "list.tsv": "Port Elburg\tLOC\nPort Elburg\tORG\nElburg\tLOC"}
    assert found(label(files, "--patterns=list.tsv")) == [("Elburg", "LOC")]
    assert "several types are not marked: 'Port Elburg'" in capsys.readouterr().err


def test_the_source_joins_the_export_that_it_was_made_from(label, capsys):
    rows = [
        {
            "id": "a",
            "text": "😀 Kaia left Elburg. " * 20,
            "spans": {"kim": [[2, 6, "Per"]], "lee": [[12, 18, "Loc"]]},
        },
        {"id": "b", "text": "Elburg won.", "spans": {"kim": []}},
    ]
    files = {"crowd.jsonl": "\n".join(map(json.dumps, rows)), "list.tsv": "Elburg\tLOC\nwon\tVERB"}
    label(files, "--patterns=list.tsv")
    assert "own labels have no VERB" in capsys.readouterr().err
    crowd, both = api.read("crowd.jsonl"), api.read(["crowd.jsonl", "new.jsonl"])
    assert [record.id for record in both.records] == [record.id for record in crowd.records]
    assert both.sources == ["kim", "lee", "new"]
    assert found(both) == [("Elburg", "Loc")] * 21 + [("won", "VERB")]
    assert both.records[0].scope("new").abstains


def test_keywords_classify_the_documents_that_they_agree_on(label):
    rows = [{"text": text, "label": "good"} for text in ("Superb!", "Dull and superb.", "So-so.")]
    files = {"reviews.jsonl": "\n".join(map(json.dumps, rows)), "list.tsv": "superb\tgood\ndull\tbad"}
    corpus = label(files, "--patterns=list.tsv", "--ignore-case")
    assert [record.annotations for record in corpus.records] == [{"new": ["good"]}, {}, {}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("list.txt", "\n", "no phrase or pattern"),
        ("list.txt", "Kaia\tPER\nElburg\t120\n", "list.txt:2: expected a phrase"),
        (
            "list.jsonl",
            '{"label": "A", "pattern": "a"}\n{"label": "A", "pattern": [{"POS": "X"}]}',
            ":2: POS needs",
        ),
        ("list.jsonl", '{"label": "A", "pattern": [{"LOWR": "a"}]}', ":1: spaCy refuses"),
        ("list.jsonl", '{"label": "A", "pattern": [{"TEXT": {"REGEX": "("}}]}', ":1: spaCy refuses"),
        ("list.jsonl", '\n{"label": "A", "phrase": "a"}', "list.jsonl:2: {"),
        ("list.jsonl", "{'label': 'A'}", "list.jsonl:1: this is not JSON"),
    ],
)
def test_bad_rules_are_refused_with_their_place(label, capsys, name, content, message):
    label({"text.txt": TEXT, name: content}, "--patterns", name, status=1)
    assert message in capsys.readouterr().err
    assert not Path("new.jsonl").exists()


def test_a_pools_own_classes_come_back_beside_the_new_source(label):
    pool = "text,label\nKaia flew to Elburg,travel\nNothing is here at all,other\nElburg is a town,\n"
    corpus = label({"pool.csv": pool, "list.tsv": "Elburg\ttravel\n"}, "--patterns=list.tsv")
    rows = list(map(json.loads, Path("new.jsonl").read_text().splitlines()))
    assert [row.get("label_input") for row in rows] == ["travel", "other", None]
    assert [record.answers for record in corpus.records] == [{"new": ["travel"]}, {}, {"new": ["travel"]}]


def test_the_list_is_never_overwritten(label):
    label({"text.txt": TEXT, "new.jsonl": '"Kaia"'}, "--patterns=new.jsonl", status=1)
    assert Path("new.jsonl").read_text() == '"Kaia"'


def test_an_archive_knows_its_own_types(label, connet_run):
    text = "Kaia Torson flew from Port Elburg to Norford."
    corpus = label({"text.txt": text}, "--model", connet_run, "--label-map=PER=person,MISC=O,LOC=city|state")
    spans = api.load(connet_run).tag(text)["spans"]
    assert found(corpus) == [(span["text"], span["label"].replace("PER", "person")) for span in spans] != []
    assert corpus.records[0].scope("new") == Scope(
        frozenset({"person", "LOC", "ORG"}), (("LOC", ("city", "state")),)
    )


def test_a_classifier_and_a_segmenter_label_in_their_own_units(label):
    for archive, text in (("classifier", "the plot is superb"), ("amttl", "医生说我头痛，需要吃药吗？")):
        expected = json.loads((ARCHIVES / f"{archive}.json").read_text("utf-8"))[text]
        (record,) = label({"text.txt": text}, "--model", ARCHIVES / f"{archive}.tar.gz").records
        assert record.annotations == {"new": expected.get("tags") or [expected["label"]]}


@pytest.fixture(scope="module")
def initials(tiny_transformer, tmp_path_factory):
    """A token classifier of 32 positions that tags a piece by itself: K begins a person, and T ends one."""
    import torch
    from transformers import AutoTokenizer, BertConfig, BertForTokenClassification

    tokenizer = AutoTokenizer.from_pretrained(tiny_transformer)
    labels = dict(enumerate(["O", "B-PER", "L-PER"]))
    config = BertConfig.from_pretrained(tiny_transformer, num_hidden_layers=0, id2label=labels)
    model = BertForTokenClassification(config)
    with torch.no_grad():
        for weights in (*model.bert.embeddings.parameters(), *model.classifier.parameters()):
            weights.zero_()
        model.bert.embeddings.LayerNorm.weight.fill_(1)
        model.classifier.bias[0] = 1
        for tag, pieces in ((1, ["K", "##K"]), (2, ["T"])):
            model.bert.embeddings.word_embeddings.weight[tokenizer.convert_tokens_to_ids(pieces), tag] = 1
            model.classifier.weight[tag, tag] = 1
    folder = tmp_path_factory.mktemp("initials")
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_a_token_classifier_reads_a_long_text_to_its_end(label, initials):
    text = f"Kaia Torson met a{'K' * 40} \u200b and Kim . " * 9
    corpus = label({"text.txt": f"{text}\nno\nKo"}, "--model", initials)
    assert found(corpus) == [("Kaia Torson", "PER"), ("Kim", "PER")] * 9 + [("Ko", "PER")]
    assert corpus.records[0].scope("new").knows == {"PER"}


def test_a_model_without_a_trained_head_is_refused(label, tiny_transformer, capsys):
    label({"text.txt": TEXT}, "--model", tiny_transformer, status=1)
    assert "nor a token classifier (it is BertModel)" in capsys.readouterr().err
