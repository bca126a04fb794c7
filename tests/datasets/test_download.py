import functools
import gzip
import hashlib
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from allennlp_multisource.cli.main import main
from allennlp_multisource.datasets import download, glove
from allennlp_multisource.datasets.locate import SAMPLES, locate
from allennlp_multisource.errors import InputError

FILES = {"btc/a.conll": b"Oslo\tB-LOC\n", "btc/b.conll": b"left\tO\n"}


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Run `download btc` against a local server that holds a two-file catalog."""
    served = tmp_path / "served/owner/repository/abc123"
    served.mkdir(parents=True)
    lines = ["file\tgithub_repository\tcommit\tpath\tsha256"]
    for name, content in FILES.items():
        (served / name[4:]).write_bytes(content)
        lines.append(f"{name}\towner/repository\tabc123\t{name[4:]}\t{hashlib.sha256(content).hexdigest()}")
    (tmp_path / "catalog.tsv").write_text("\n".join(lines))
    monkeypatch.setattr(download, "CATALOG", tmp_path / "catalog.tsv")
    monkeypatch.setenv("MULTISOURCE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield lambda name="btc": main(
            ["download", name, "--mirror", f"http://127.0.0.1:{server.server_port}"]
        )
        server.shutdown()


def test_a_download_takes_the_place_of_the_sample(fetch, capsys):
    assert locate("corpus:btc/a.conll") == SAMPLES / "btc/a.conll"
    assert fetch() == 0
    assert "CC BY 4.0" in capsys.readouterr().out
    assert {name: locate(f"corpus:{name}").read_bytes() for name in FILES} == FILES


def test_a_damaged_file_is_noticed_and_only_it_is_fetched_again(fetch, capsys):
    fetch()
    locate("corpus:btc/a.conll").write_bytes(b"Osl")
    for address in ("corpus:btc", "corpus:btc/a.conll"):
        with pytest.raises(InputError, match=r"a\.conll: this download is damaged.*download btc"):
            locate(address)
    assert fetch() == 0
    assert "(1 files fetched)" in capsys.readouterr().out
    assert locate("corpus:btc/a.conll").read_bytes() == FILES["btc/a.conll"]


@pytest.mark.parametrize(("content", "message"), [(b"changed", "SHA-256"), (None, "404")])
def test_a_failed_download_is_not_used(fetch, tmp_path, capsys, content, message):
    file = tmp_path / "served/owner/repository/abc123/b.conll"
    file.unlink() if content is None else file.write_bytes(content)
    assert fetch() == 1
    assert message in capsys.readouterr().err
    assert locate("corpus:btc") == SAMPLES / "btc"


def test_with_the_variable_set_a_missing_corpus_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("MULTISOURCE_DATA", str(tmp_path))
    with pytest.raises(InputError, match="allennlp-multisource download amt"):
        locate("corpus:amt/answers.txt")


def test_glove_is_taken_out_of_its_archive_and_checked(fetch, tmp_path, monkeypatch, capsys):
    vectors = b"the 0.1 0.2\n"
    with zipfile.ZipFile(tmp_path / "served" / glove.ARCHIVE, "w") as archive:
        archive.writestr(glove.MEMBER, vectors)
    assert fetch("glove") == 1 and "SHA-256" in capsys.readouterr().err
    monkeypatch.setattr(glove, "SHA256", hashlib.sha256(vectors).hexdigest())
    assert fetch("glove") == 0
    assert gzip.decompress(locate("corpus:glove/glove.6B.100d.txt.gz").read_bytes()) == vectors


def test_a_licensed_corpus_is_explained(capsys):
    assert main(["download", "ontonotes"]) == 1
    assert "LDC" in capsys.readouterr().err


def test_the_catalog_matches_the_real_files(real_data):
    entries = [entry for corpus in download.TERMS for entry in download.entries(corpus)]
    assert len(entries) > 30
    for entry in entries:
        assert hashlib.sha256((real_data / entry.file).read_bytes()).hexdigest() == entry.sha256


def test_a_changed_file_in_the_users_own_folder_is_not_replaced(fetch, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MULTISOURCE_DATA", str(tmp_path / "mine"))
    fetch()
    locate("corpus:btc/a.conll").write_bytes(b"corrected")
    assert fetch() == 1
    assert (
        "Move it away" in capsys.readouterr().err
        and locate("corpus:btc/a.conll").read_bytes() == b"corrected"
    )
