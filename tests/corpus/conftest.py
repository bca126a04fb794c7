import json
from pathlib import Path

import pytest

from allennlp_multisource.corpus.options import ReadOptions
from allennlp_multisource.corpus.reading import read_corpus


@pytest.fixture(scope="session")
def samples():
    """A generated sample of each format."""
    return Path(__file__).parents[2] / "fixtures" / "inputs" / "generated"


@pytest.fixture
def save(tmp_path):
    """Save text, bytes or a list of JSON objects, and return the path."""

    def write(content, name="input"):
        if isinstance(content, list):
            content = "".join(json.dumps(item) + "\n" for item in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Read content as a file named `input`."""
    return lambda content, **options: read_corpus(save(content), ReadOptions(**options))
