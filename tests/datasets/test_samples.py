import pytest

from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.datasets.samples import crowd, domains, heads, segmentation


@pytest.mark.parametrize(("generator", "count"), [(crowd, 7), (domains, 35), (heads, 6), (segmentation, 10)])
def test_the_committed_samples_are_what_the_generators_give(generator, count):
    files = generator.files()
    assert len(files) == count
    assert [name for name, text in files.items() if (SAMPLES / name).read_bytes() != text.encode()] == []
