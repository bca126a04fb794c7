"""The examples in the docstrings give what they show."""

import doctest
import importlib

import pytest

from allennlp_multisource import plugin  # noqa: F401
from tests.conftest import ROOT

FILES = [each for each in sorted(ROOT.glob("allennlp_multisource/**/*.py")) if b">>> " in each.read_bytes()]
MODULES = [".".join(each.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for each in FILES]


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    failed, attempted = doctest.testmod(
        importlib.import_module(name), optionflags=doctest.NORMALIZE_WHITESPACE
    )
    assert attempted and not failed
