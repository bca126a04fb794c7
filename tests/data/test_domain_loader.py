from collections import Counter
from itertools import chain

import pytest
from allennlp.common.checks import ConfigurationError

from allennlp_multisource.data.domain_loader import DomainBatchLoader
from allennlp_multisource.data.fields import example_of
from allennlp_multisource.data.segmentation_reader import SegmentationReader

PATHS = [
    {"path": "corpus:forum/forum_train_0.1.txt"},
    {"path": "corpus:pku/pku_dev.txt", "domain": "pku"},
    {"path": "corpus:msr/msr_dev.txt", "domain": "msr", "fraction": 0.33},
]


@pytest.fixture(scope="module")
def loader():
    return DomainBatchLoader(SegmentationReader(), PATHS, batch_size=20, target_share=0.25)


def domains(loader, batch):
    return Counter(example_of(loader.instances[index]).record.domain for index in batch)


@pytest.mark.parametrize("world_size", [1, 2, 3])
def test_every_process_gets_every_domain_and_nothing_is_lost(loader, world_size):
    views = [loader.view(loader.instances, rank, world_size) for rank in range(world_size)]
    for view in views:
        view.start_epoch([7], 0)
    assert len(set(map(len, views))) == 1
    batches = [batch for view in views for batch in view.batches]
    assert all(len(domains(loader, batch)) == 3 for batch in batches)
    assert set(chain(*batches)) == set(range(len(loader.instances)))


def test_the_target_has_its_share_and_one_source_is_seen_once(loader):
    view = loader.view([each for each in loader.instances if example_of(each).record.domain != "msr"])
    batches = view.plan([7], 0)
    assert {domains(view, batch)["target"] for batch in batches} == {5}
    assert domains(view, chain(*batches))["pku"] == 200


def test_the_plan_depends_on_seed_and_epoch_alone(loader):
    assert loader.plan([1], 0) == loader.plan([1], 0)
    assert loader.plan([1], 1) != loader.plan([1], 0) != loader.plan([2], 0)


@pytest.mark.parametrize("kept", [{"target"}, {"pku", "msr"}])
def test_views_without_sources_or_without_the_target(loader, kept):
    view = loader.view([each for each in loader.instances if example_of(each).record.domain in kept])
    batches = view.plan([1], 0)
    assert set(chain(*batches)) == set(range(len(view.instances)))
    assert max(map(len, batches)) == 20


def test_a_share_must_leave_room_for_both():
    with pytest.raises(ConfigurationError, match="target_share"):
        DomainBatchLoader(SegmentationReader(), PATHS, target_share=1)
