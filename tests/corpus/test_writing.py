import json
from dataclasses import replace

import pytest

from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.writing import write_corpus
from allennlp_multisource.documents.record import Record
from allennlp_multisource.errors import InputError
from allennlp_multisource.runtime.tokenizing import blank_pipeline

ADA = Record(["Ada", "left", "Oslo"], ["B-PER", "O", None], id="7")


def spacy_documents(records, tmp_path):
    from spacy.tokens import DocBin

    write_corpus(records, tmp_path / "out.spacy")
    return list(DocBin().from_disk(tmp_path / "out.spacy").get_docs(blank_pipeline("en").vocab))


def test_one_label_conll_is_token_and_tag(capsys):
    write_corpus([ADA, Record(["Hi"], ["O"])], None)
    assert capsys.readouterr().out == "Ada\tB-PER\nleft\tO\nOslo\t?\n\nHi\tO\n\n"


def test_a_token_that_would_break_conll_is_changed_and_counted(capsys, caplog):
    write_corpus([Record(["a\tb\nc"], ["O"])], None)
    assert capsys.readouterr().out == "a b c\tO\n\n"
    assert "written as a space: 1" in caplog.text


def test_a_failure_leaves_the_earlier_file(save, tmp_path):
    path = save("earlier", "out.conll")
    with pytest.raises(InputError, match="JSON Lines"):
        write_corpus([ADA, Record(text="A document", tags=["good"])], path)
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


def test_docbin_entities_keep_unknown_apart_from_outside(tmp_path):
    [document] = spacy_documents([ADA], tmp_path)
    assert [(token.ent_iob_, token.ent_type_) for token in document] == [("B", "PER"), ("O", ""), ("", "")]
    assert (document.text, document.user_data["id"]) == ("Ada left Oslo", "7")


def test_docbin_of_each_task(samples, tmp_path, caplog):
    def first(name):
        return spacy_documents(read_corpus(samples / name).records, tmp_path)[0]

    crowd = first("spans.jsonl")
    assert [span.text for span in crowd.spans["kim"]] == ["Mira Holt", "Tromsø"]
    assert "aggregate" in caplog.text
    assert [span.text for span in first("doccano/lee.jsonl").ents] == ["Mira", "Tromsø"]
    assert [token.text for token in first("segmented.txt")] == ["我", "喜欢", "图书馆"]
    assert [(token.tag_, token.pos_) for token in first("treebank.conllu")][1] == ("AUX", "AUX")
    assert first("reviews").cats == {"negative": 1.0, "positive": 0.0}


def written(records, tmp_path, name="out.documents.jsonl"):
    write_corpus(records, tmp_path / name)
    return (tmp_path / name).read_text("utf-8-sig").splitlines()


def test_sentences_that_were_read_as_such_join_their_document_again(tmp_path):
    first = Record(["Ada", "left"], ["B-PER", "O"], id="d@0", text="Ada  left", confidences=[0.87654])
    second, far = Record(["Hi"], id="d@11"), Record(["Bob"], ["B-PER"], id="user@1700000000")
    one, other = map(json.loads, written([first, second, far], tmp_path))
    assert one == {
        "id": "d",
        "text": "Ada  left  Hi",
        "spans": [
            {"start": 0, "end": 3, "label": "PER", "text": "Ada", "confidence": 0.8765},
            {"start": 11, "end": 13, "label": "?", "text": "Hi"},
        ],
    }
    assert (other["id"], other["text"]) == ("user@1700000000", "Bob")
    assert read_corpus(tmp_path / "out.documents.jsonl").records[0].tags == ["B-PER", "O", None]


def test_confidences_are_written_and_read_back(tmp_path):
    record = Record(["Ada", "Quill", "left"], ["B-PER", "I-PER", "O"], id="7.0", confidences=[0.5])
    assert written([record], tmp_path, "out.csv") == [
        "id,token,tag,confidence",
        "7.0,Ada,B-PER,0.5",
        "7.0,Quill,I-PER,0.5",
        "7.0,left,O,",
    ]
    written([record], tmp_path, "out.jsonl")
    from_csv, from_json = (read_corpus(tmp_path / name) for name in ("out.csv", "out.jsonl"))
    assert from_json.records == [record]
    assert from_csv.records == [replace(record, confidences=None)]
    assert not from_csv.problems + from_json.problems


def test_a_table_of_unseen_cells_must_be_asked_for(tmp_path):
    records = [Record(["a"] * 30, annotations={str(number): ["O"] * 30}) for number in range(1000)]
    with pytest.raises(InputError, match=r"takes 59 MB .* JSON Lines .* --to conll"):
        write_corpus(records, tmp_path / "out.conll")
    assert not list(tmp_path.iterdir())


def test_segmented_words_beside_annotators_make_a_valid_doc(tmp_path, caplog):
    record = Record(list("我爱北京"), list("SSBE"), annotations={"kim": list("BESS")})
    [document] = spacy_documents([record], tmp_path)
    assert [token.text for token in document] == ["我", "爱", "北京"]
    assert not document.spans and "one segmentation" in caplog.text
