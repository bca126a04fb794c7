import pytest

from allennlp_multisource.data.loader import LengthBatchLoader, length_batches
from allennlp_multisource.data.readers import MultiSourceReader


@pytest.fixture(scope="module")
def loader():
    return LengthBatchLoader(MultiSourceReader(), "corpus:conll2003/eng.testa", batch_size=7)


@pytest.mark.parametrize("count", [150, 43, 4])
@pytest.mark.parametrize("processes", [1, 2, 3])
@pytest.mark.parametrize("training", [False, True])
def test_processes_share_everything_once_in_as_many_steps(loader, count, processes, training):
    views = [loader.view(loader.instances[:count], rank, processes) for rank in range(processes)]
    for view in views if training else []:
        view.start_epoch([1], 0)
    assert sorted(index for view in views for batch in view.batches for index in batch) == list(range(count))
    assert len({len(view) for view in views}) == 1
    assert all(all(view.batches) for view in views)


def test_an_epoch_depends_on_its_seed_and_number_alone(loader):
    assert loader.plan([1], 3) == loader.plan([1], 3) != loader.plan([1], 4)


def test_on_its_own_it_keeps_the_order(loader):
    assert [index for batch in loader.batches for index in batch] == list(range(150))


def test_one_huge_sentence_does_not_pad_a_whole_batch():
    assert length_batches(range(5), [3, 3, 10_000, 3, 3], 32) == [[0, 1], [2], [3, 4]]
