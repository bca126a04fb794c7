"""Inputs of several files, options, and what is logged."""

import logging
import random
import zipfile

import pytest

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import inspect_corpus, read_corpus
from allennlp_multisource.errors import InputError


def sentences(*words, tag="O"):
    return "".join(f"{word} {tag}\n\n" for word in words)


def domains(path, **options):
    return [record.domain for record in read_corpus(path, ReadOptions(**options)).records]


def test_annotators_may_skip_sentences_and_the_common_order_is_kept(save, tmp_path):
    for name, words in {"kim": "acda", "lee": "bcd", "max": "ab"}.items():
        save(sentences(*words), f"{name}.conll")
    save("Not data", "README.md")
    save("Not data", ".hidden/x")
    records = read_corpus(tmp_path).records
    assert [(record.tokens[0], sorted(record.annotations)) for record in records] == [
        ("a", ["kim", "max"]),
        ("b", ["lee", "max"]),
        ("c", ["kim", "lee"]),
        ("d", ["kim", "lee"]),
        ("a", ["kim"]),
    ]


def test_each_annotator_may_use_a_folder_and_a_scheme_of_their_own(save, tmp_path):
    for name, tag in {"kim": "I-PER", "lee": "U-PER"}.items():
        save(sentences("a", tag=tag), f"{name}/1.conll")
        save(sentences("b"), f"{name}/2.conll")
    for path in (tmp_path, [tmp_path / "kim", tmp_path / "lee"], sorted(tmp_path.glob("*/1.conll"))):
        corpus = read_corpus(path)
        assert corpus.records[0].annotations == {"kim": ["B-PER"], "lee": ["B-PER"]}
        assert not corpus.problems


def test_domains(save, tmp_path):
    first, second = save(sentences("a"), "news.conll"), save(sentences("b"), "talk.conll")
    assert domains(tmp_path) == domains([first, second]) == ["news", "talk"]
    assert domains({"x": first, "y": [second]}) == ["x", "y"]
    assert domains(tmp_path, domain="all") == ["all", "all"]
    assert domains(first) == [None]
    assert domains(first, files_are="domains") == ["news"]
    assert read_corpus({"x": first, "y": second}, ReadOptions(files_are="annotators")).sources == ["x", "y"]


def test_files_named_after_their_class_are_not_domains(samples):
    assert domains(samples / "reviews" / "books") == ["books", "books"]


def test_domain_pattern(samples):
    assert domains(samples / "treebank.conllu", domain_pattern="GEN_([a-z]+)_") == ["news", "voyage"]
    with pytest.raises(InputError, match=r"treebank\.conllu:10: .*does not match the id"):
        domains(samples / "treebank.conllu", domain_pattern="(news)")


def test_a_small_overlap_is_a_question(save, tmp_path):
    save(sentences(*"abcdefghij"), "one")
    save(sentences(*"jklmnopqrs"), "two")
    with pytest.raises(InputError, match=r"are one, two annotators .* or domains\?.*--files-are"):
        read_corpus(tmp_path)
    assert len(read_corpus(tmp_path, ReadOptions(files_are="annotators")).records) == 19
    assert len(read_corpus(tmp_path, ReadOptions(files_are="domains")).records) == 20


def test_paths_that_cannot_be_read(save, tmp_path):
    with zipfile.ZipFile(tmp_path / "sheet.xlsx", "w") as archive:
        archive.writestr("[Content_Types].xml", "")
    (tmp_path / "empty").mkdir()
    save(b"PK\x03\x04cut short", "cut.zip")
    messages = {
        "sheet.xlsx": "as CSV",
        "empty": "no data files",
        "cut.zip": "damaged",
        "absent": "Check the path",
    }
    for name, message in messages.items():
        with pytest.raises(InputError, match=f"{name}: .*{message}"):
            read_corpus(tmp_path / name)


def test_inspection_goes_on_past_errors(save, tmp_path):
    save("a B-PER\nb\nc O\nd O O\ne PER\nf O\n", "a.conll")
    save(b"Jos\xe9 O\n", "b.conll")
    save('{"tokens": ["x"]\n{"tokens": ["y"]}\n{"tokens": 3}\n', "c.jsonl")
    corpus = inspect_corpus(tmp_path)
    places = sorted(problem.where.removeprefix(f"{tmp_path}/") for problem in corpus.problems)
    assert places == ["a.conll:2", "a.conll:4", "a.conll:5", "b.conll:1", "c.jsonl:1", "c.jsonl:3"]
    assert len(corpus.records) == 2


def test_notes_and_counts_are_logged(read, caplog):
    with caplog.at_level(logging.INFO, "allennlp_multisource"):
        read("-DOCSTART- O\n\na B-X\nb I-Y\n\nc I-X\n")
    [note, warning] = [(record.levelname, record.getMessage()) for record in caplog.records]
    assert note == ("INFO", "-DOCSTART- lines skipped: 1")
    assert warning[0] == "WARNING" and "ill-formed tag sequence: 2" in warning[1] and "input:4" in warning[1]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"format": "xml"}, "Choose from: argilla, brat"),
        ({"scheme": "BIOX"}, "Choose from: BIO"),
        ({"encoding": "hex"}, "not an encoding"),
        ({"domain_pattern": "a+"}, "needs a group"),
        ({"domain_pattern": "("}, "not a regular expression"),
        ({"label_map": {"PER": ""}}, "names to names"),
        ({"max_tags": 0}, "above zero"),
        ({"columns": ["token"]}, "1 columns are named"),
    ],
)
def test_wrong_options(read, options, message):
    with pytest.raises(InputError, match=message):
        read("a O\n", **options)


def test_among_many_types_those_that_an_annotator_never_met_are_no_scope(read):
    draw = random.Random(0)
    rows = [
        {"tokens": ["a", "b"], "annotations": {f"w{number % 50}": [f"B-T{draw.randrange(75)}", "O"]}}
        for number in range(2000)
    ]
    assert not any(record.scopes for record in read(rows).records)
    rows += [{"tokens": ["a"], "annotations": {"narrow": [f"B-T{number % 5}"]}} for number in range(400)]
    assert {name for record in read(rows).records for name in record.scopes} == {"narrow"}
