import numpy as np
import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.nn import RegularizerApplicator
from allennlp.nn.regularizers import Regularizer
from scipy import special, stats
from scipy.spatial.distance import cdist
from torch.utils._python_dispatch import TorchDispatchMode

from allennlp_multisource.regularizers import cmd, kl, mmd  # noqa: F401


def make(name, **options):
    return Regularizer.from_params(Params({"type": name, **options}))


def vectors(count, seed, features=6):
    return torch.tensor(np.random.default_rng(seed).uniform(-1, 1, (count, features)))


def reference_kl(source, target):
    p, q = (special.softmax(each, axis=1).mean(0) for each in (source, target))
    return stats.entropy(p, q) + stats.entropy(q, p)


def reference_mmd(source, target):
    def mean_kernel(one, other):
        squares = cdist(one, other, "sqeuclidean")
        return sum(np.exp(-squares / (2 * sigma)).mean() for sigma in mmd.RELEASE_SIGMAS)

    return mean_kernel(source, source) + mean_kernel(target, target) - 2 * mean_kernel(source, target)


def reference_cmd(source, target):
    gaps = [stats.moment(source, order) - stats.moment(target, order) for order in range(2, 6)]
    return sum(map(np.linalg.norm, [source.mean(0) - target.mean(0), *gaps]))


REFERENCES = {"kl": reference_kl, "mmd": reference_mmd, "cmd": reference_cmd}
each_loss = pytest.mark.parametrize("name", REFERENCES)


@each_loss
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_value_is_alpha_times_the_reference(name, dtype):
    source, target = vectors(2 * mmd.BLOCK + 5, 0), vectors(31, 1) / 2 + 0.3 * vectors(1, 2)
    value = make(name, alpha=0.3)(source.to(dtype), target.to(dtype))
    assert value.item() == pytest.approx(0.3 * REFERENCES[name](source.numpy(), target.numpy()), rel=1e-4)


def test_closed_forms():
    one, other = torch.tensor([[0.0, 0.0]]), torch.tensor([[3.0, 4.0]])
    assert make("cmd", alpha=1, interval=2)(one, other).item() == pytest.approx(2.5)
    assert make("mmd", alpha=1, sigmas=[12.5])(one, other).item() == pytest.approx(2 - 2 / np.e)


@each_loss
def test_gradient_matches_finite_differences(name, monkeypatch):
    monkeypatch.setattr(mmd, "BLOCK", 3)
    sets = vectors(5, 0, 3).requires_grad_(), vectors(3, 1, 3).requires_grad_()
    assert torch.autograd.gradcheck(make(name), sets)


@each_loss
def test_padding_is_not_seen(name):
    source, target = vectors(8, 0).view(2, 4, 6), vectors(6, 1).view(2, 3, 6)
    masks = torch.arange(4) < torch.tensor([[4], [1]]), torch.arange(3) < torch.tensor([[2], [3]])
    expected = make(name)(source[masks[0]], target[masks[1]])
    source = source.masked_fill(~masks[0][:, :, None], torch.nan).requires_grad_()
    value = make(name)(source, target, *masks)
    value.backward()
    assert value.item() == pytest.approx(expected.item())
    assert source.grad.isfinite().all() and not source.grad[~masks[0]].any()


@each_loss
@pytest.mark.parametrize("counts, seed", [((9, 9), 0), ((1, 1), 0), ((1, 1), 1), ((1, 7), 1), ((0, 4), 1)])
def test_equal_tiny_and_empty_sets_have_finite_gradients(name, counts, seed):
    sets = [
        vectors(count, own).float().requires_grad_() for count, own in zip(counts, (0, seed), strict=True)
    ]
    value = make(name)(*sets)
    value.backward()
    assert all(each.grad.isfinite().all() for each in sets)
    assert (value.item() < 1e-5) == (seed == 0 or 0 in counts)


@pytest.mark.skipif(torch.__version__ < "1.13", reason="needs dispatch modes as context managers")
def test_mmd_never_holds_all_pairs():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **(options or {}))
            self.size = max(self.size, result.numel() if torch.is_tensor(result) else 0)
            return result

    with Largest() as largest:
        make("mmd", sigmas=[1.0])(vectors(400, 0).requires_grad_(), vectors(200, 1)).backward()
    assert 0 < largest.size <= 2 * mmd.BLOCK**2 < 200 * 200


def test_mmd_can_draw_tokens():
    source = vectors(50, 0).requires_grad_()
    make("mmd", max_tokens=8)(source, vectors(5, 1)).backward()
    assert source.grad.any(1).sum() == 8


@each_loss
def test_as_a_penalty_on_weights_it_says_where_it_belongs(name):
    applicator = RegularizerApplicator.from_params(Params({"regexes": [["weight", {"type": name}]]}))
    with pytest.raises(ConfigurationError, match=r"model\.adaptive_loss"):
        applicator(torch.nn.Linear(2, 2))


@pytest.mark.parametrize(
    "name, options", [("kl", {"alpha": -1}), ("cmd", {"moments": 0}), ("mmd", {"sigmas": [0.0]})]
)
def test_bad_arguments_are_refused(name, options):
    with pytest.raises(ConfigurationError, match=next(iter(options))):
        make(name, **options)
