import importlib.util

import pytest

from allennlp_multisource.corpus.word_lists import jieba_dictionary, read_word_list
from allennlp_multisource.errors import InputError


def test_counts_and_classes_are_optional(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("头痛\r\n\r\n肺炎 12\r\n胃镜\t3\tn\r\n住院 v\r\n120", "gbk")
    assert list(read_word_list(path, "gbk")) == [
        ("头痛", None, None),
        ("肺炎", 12, None),
        ("胃镜", 3, "n"),
        ("住院", None, "v"),
        ("120", None, None),
    ]


@pytest.mark.parametrize("line", ["我 头痛", "a 1 n x", "字" * 201])
def test_a_line_that_is_no_entry_is_named(tmp_path, line, caplog):
    (tmp_path / "words.txt").write_text(f"头痛\n{line}\n", "utf-8")
    assert [entry.word for entry in read_word_list(tmp_path / "words.txt")] == ["头痛"]
    assert "words.txt:2" in caplog.text
    (tmp_path / "words.txt").write_text(f"头痛\n{line}\n{line}\n", "utf-8")
    with pytest.raises(InputError, match=r"words\.txt:2: expected one word"):
        list(read_word_list(tmp_path / "words.txt"))


def test_a_missing_list(tmp_path):
    with pytest.raises(InputError, match="no such word list"):
        list(read_word_list(tmp_path / "absent.txt"))


def test_without_jieba_the_remedy_is_given(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install jieba"):
        jieba_dictionary()
