import gzip
import io
import sys
import tracemalloc

import pytest

from allennlp_multisource.corpus.files.decoding import stream_lines
from allennlp_multisource.errors import InputError

LINES = ["头痛 😀", "", "a\u2028b\x0bc\x1a", "", "last"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030"])
def test_lines(save, end, encoding):
    data = end.join(LINES).encode(encoding)
    option = "gb18030" if encoding == "gb18030" else None
    assert list(stream_lines(save(data), option)) == LINES
    assert list(stream_lines(save(gzip.compress(data)), option)) == LINES


def test_standard_input(monkeypatch):
    piped = io.BufferedReader(io.BytesIO(gzip.compress(b"a\r\n\r\n")))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert list(stream_lines("-")) == ["a", ""]
    assert not sys.stdin.closed


def test_a_bad_byte_is_placed_after_the_lines_before_it_are_given(save):
    lines = []
    with pytest.raises(InputError, match=r"input:30001: byte 0xE9 .*`encoding`"):
        lines.extend(stream_lines(save(b"fine\r\n" * 30_000 + b"Jos\xe9 \r\n")))
    assert len(lines) == 30_000


@pytest.mark.parametrize(
    "data, message",
    [
        (gzip.compress(b"text\n" * 100, mtime=0)[:-9], "cut short"),
        ("Ada O\n".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("头痛".encode()[:-1], "input:1: byte 0xE7"),
    ],
)
def test_damaged_input(save, data, message):
    with pytest.raises(InputError, match=message):
        list(stream_lines(save(data)))


def test_memory_does_not_grow_with_the_file(save):
    path = save(gzip.compress((b"x" * 999 + b"\n") * 20_000, 1))
    tracemalloc.start()
    count = sum(1 for _ in stream_lines(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 20_000 and peak < 2_000_000
