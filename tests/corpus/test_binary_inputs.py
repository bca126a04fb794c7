"""Workbooks, Parquet, DocBins and archives, each written by its own library."""

import gzip
import json
import shutil
import tarfile
import zipfile
import zlib

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus
from allennlp_multisource.corpus.writers.writing import write_corpus
from allennlp_multisource.errors import InputError

TABLE = [["sentence", "token", "tag"], [1, "Ada", "B-PER", "sure"], [1, "=x", "O"], [2, 1999, "B-DATE"]]
TOKENS, TAGS = [["Ada", "=x"], ["1999"]], [["B-PER", "O"], ["B-DATE"]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook(tmp_path):
    records = read_corpus(workbook(tmp_path / "a.xlsx", data=TABLE)).records
    assert ([record.tokens for record in records], [record.tags for record in records]) == (TOKENS, TAGS)
    assert records[1].origin.endswith("a.xlsx:4")


def test_a_sheet_or_a_workbook_for_each_annotator(tmp_path):
    (tmp_path / "books").mkdir()
    for name in ("kim", "lee"):
        workbook(tmp_path / "books" / f"{name}.xlsx", Guide=[["Mark all people"]], data=TABLE)
    workbook(tmp_path / "all.xlsx", Guide=[["Mark all people"]], kim=TABLE, lee=TABLE)
    for path in (tmp_path / "all.xlsx", tmp_path / "books", sorted(tmp_path.glob("books/*"))):
        corpus = read_corpus(path)
        assert corpus.records[0].annotations == {"kim": TAGS[0], "lee": TAGS[0]}
        assert set(corpus.warning_counts()) == {"sheet not read"}


def test_parquet_with_the_label_names_of_hugging_face(tmp_path):
    names = {"_type": "ClassLabel", "names": ["O", "B-PER", "B-DATE"]}
    features = {"ner_tags": {"_type": "List", "feature": names}}
    table = pyarrow.table(
        {"tokens": TOKENS, "pos_tags": [[3, 4], [5]], "ner_tags": [[1, 0], [2]]},
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    pyarrow.parquet.write_table(table, tmp_path / "train.parquet")
    corpus = read_corpus(tmp_path)
    assert [record.tags for record in corpus.records] == TAGS and not corpus.problems


def test_a_flat_parquet_is_read_as_a_spreadsheet(tmp_path):
    table = pyarrow.table({"text": ["Fine", "Dull"], "kim": [1, 0], "lee": [1.0, float("nan")]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    records = read_corpus(tmp_path / "a.parquet").records
    assert [record.annotations for record in records] == [{"kim": ["1"], "lee": ["1"]}, {"kim": ["0"]}]


@pytest.mark.parametrize("name", ["crowd.jsonl", "gold.conll", "documents.csv", "treebank.conllu"])
def test_a_docbin_of_ours_is_read_back(samples, tmp_path, name):
    def labels(path):
        return [(each.id, each.tokens, each.tags, each.annotations) for each in read_corpus(path).records]

    write_corpus(read_corpus(samples / name).records, tmp_path / "a.spacy")
    assert labels(tmp_path / "a.spacy") == labels(samples / name)


def test_a_docbin_with_white_space_and_a_group_of_spans(save):
    import spacy
    from spacy.tokens import DocBin, Span

    document = spacy.blank("en")("Ada  Holt left\nOslo")
    document.ents = [Span(document, 0, 3, "PER")]
    document.spans["sc"] = [Span(document, 5, 6, "LOC")]
    path = save(DocBin(docs=[document]).to_bytes())
    corpus = read_corpus(path)
    assert corpus.records[0].tags == ["B-PER", "I-PER", "O", "O"]
    assert corpus.warning_counts() == {"labels not read": 1}
    assert read_corpus(path, ReadOptions(label_field="sc")).records[0].tags == ["O", "O", "O", "B-LOC"]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_reads_as_its_folder(samples, tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "export", kind, samples, "brat")
    assert read_corpus(archive).records == read_corpus(samples / "brat").records


def test_the_limit_on_unpacking(save, tmp_path):
    large = save(b"a O\n\n" * 220_000, "large.conll")
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(large, "a.conll")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(large, "a.conll")
    save(gzip.compress(large.read_bytes()), "folder/a.conll.gz")
    save(zlib.compress(b"\x89\xa5attrs" + large.read_bytes()), "a.spacy")
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a" * 1000] * 1100}), tmp_path / "a.parquet")
    for name in ("a.zip", "a.tar.gz", "folder", "a.spacy", "a.parquet"):
        with pytest.raises(InputError, match=f"{name}.*limit of 1 MB.*--max-expanded-mb"):
            read_corpus(tmp_path / name, ReadOptions(max_expanded_mb=1))


def test_files_that_are_cut_short(samples, save, tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a"]}), tmp_path / "a.parquet")
    write_corpus(read_corpus(samples / "gold.conll").records, tmp_path / "a.spacy")
    shutil.make_archive(tmp_path / "a", "gztar", samples, "brat")
    for path in (workbook(tmp_path / "a.xlsx", data=TABLE), *tmp_path.glob("a.[pst]*")):
        with pytest.raises(InputError, match="damaged"):
            read_corpus(save(path.read_bytes()[:-30]))
