import copy
import os
import pickle

import auraloss
import numpy as np
import pytest
import torch

from tutti_audio import _core
from tutti_audio.torch import STFTLoss

AURALOSS = {"convergence": 1, "log_magnitude": 1, "eps": 1e-8}
DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


def signals(*shape, seed=1):
    clean, noise = torch.tensor(np.random.default_rng(seed).normal(size=(2, *shape))).float()
    return 0.1 * clean + 0.05 * noise, 0.1 * clean


def value_and_gradient(loss, estimate, reference, factor=1):
    estimate = estimate.detach().requires_grad_()
    value = loss(estimate, reference)
    (factor * value).backward()
    return value.detach(), estimate.grad


def network():
    torch.manual_seed(0)
    return torch.nn.Conv1d(1, 1, 9, padding=4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("shape", [(1, 1, 1025), (4, 1, 16000), (3, 2, 5001)])
def test_the_documented_keys_equal_auralosss_defaults(device, shape):
    estimate, reference = signals(*shape)
    # Digital silence, which lies under the floor.
    reference[0, 0, 500:3000] = 0
    theirs = auraloss.freq.MultiResolutionSTFTLoss()
    wanted, slope = value_and_gradient(theirs, estimate.double(), reference.double(), 3)
    value, gradient = value_and_gradient(
        STFTLoss(**AURALOSS), estimate.to(device), reference.to(device), 3
    )
    assert (value.dtype, value.shape, value.device.type) == (torch.float32, (), device)
    assert value.item() == pytest.approx(wanted.item(), rel=1e-5)
    assert (gradient.cpu() - slope).norm() < 2e-3 * slope.norm()


@pytest.mark.parametrize("device", DEVICES)
def test_a_training_step_lowers_the_loss(device):
    noisy, clean = (x.to(device) for x in signals(4, 1, 4000))
    model, loss = network().to(device), STFTLoss()
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    before = loss(model(noisy), clean)
    before.backward()
    optimizer.step()
    with torch.no_grad():
        assert loss(model(noisy), clean) < 0.99 * before


def test_contiguous_floats_are_not_copied(monkeypatch):
    seen = []
    monkeypatch.setattr(_core.Loss, "run", lambda _, *addresses: seen.extend(addresses[:2]))
    estimate, reference = signals(2, 2000)
    STFTLoss()(estimate.requires_grad_(), reference)
    assert seen == [estimate.data_ptr(), reference.data_ptr()]


def test_layouts_threads_and_copies_of_the_module_give_the_same_bits():
    estimate, reference = signals(6, 3000)
    loss = STFTLoss(fft_sizes=(256,), hop_sizes=np.array([64]), win_lengths=[np.int64(200)])
    value, gradient = value_and_gradient(loss, estimate, reference)
    strided = estimate.t().contiguous().t()
    for threads, other, x, y in [
        (1, loss, strided, reference),
        (2, copy.deepcopy(loss), estimate.view(3, 2, -1), reference.view(3, 2, -1)),
        (5, pickle.loads(pickle.dumps(loss)), estimate.double(), reference),
    ]:
        torch.set_num_threads(threads)
        got, slope = value_and_gradient(other, x, y)
        assert got == value and slope.dtype == x.dtype
        assert torch.equal(slope.float().reshape(6, -1), gradient)
    assert (loss.term("convergence") + loss.term("log_magnitude")) / 8 == pytest.approx(value)
    assert loss(estimate[0], reference[0]) == loss(estimate[:1], reference[:1])


def test_each_call_keeps_its_own_gradient():
    loss = STFTLoss()
    (a, b), (c, d) = signals(2, 2000), signals(1, 3000, seed=2)
    wanted = value_and_gradient(loss, a, b)[1]
    first = loss(a.requires_grad_(), b)
    loss(c.requires_grad_(), d).backward()
    first.backward(retain_graph=True)
    first.backward()
    assert torch.equal(a.grad, 2 * wanted)


@pytest.mark.parametrize("device", DEVICES)
def test_under_autocast_it_works_in_float32(device):
    noisy, clean = (x.to(device) for x in signals(2, 1, 3000))
    model, loss = network().to(device), STFTLoss()
    with torch.autocast(device, torch.bfloat16):
        estimate = model(noisy)
        value = loss(estimate, clean)
    value.backward()
    assert (estimate.dtype, value.dtype) == (torch.bfloat16, torch.float32)
    assert value == loss(estimate.float(), clean)
    plain = network().to(device)
    loss(plain(noisy), clean).backward()
    assert torch.cosine_similarity(model.weight.grad, plain.weight.grad, dim=2) > 0.99


@pytest.mark.skipif(not hasattr(torch, "compiler"), reason="this PyTorch cannot compile")
def test_a_compiled_function_may_call_it():
    loss = STFTLoss()
    compiled = torch.compile(lambda x, y: loss(2 * x, y) + 1, backend="aot_eager")
    for seed in (1, 2):
        estimate, reference = signals(2, 3000, seed=seed)
        value, gradient = value_and_gradient(loss, 2 * estimate, reference)
        got, slope = value_and_gradient(compiled, estimate, reference)
        assert got == value + 1 and torch.equal(slope, 2 * gradient)


class WithItsLoss(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.model, self.loss = network(), STFTLoss(scope="example")

    def forward(self, noisy, clean):
        return self.loss(self.model(noisy), clean)


def train_one_half(rank, folder):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", f"file://{folder}/meet", rank=rank, world_size=2)
    model = torch.nn.parallel.DistributedDataParallel(WithItsLoss())
    model(*(x[2 * rank : 2 * rank + 2] for x in signals(4, 1, 3000))).backward()
    torch.save(model.module.model.weight.grad, folder / f"{rank}.pt")
    torch.distributed.destroy_process_group()


def test_two_ddp_processes_get_the_gradient_of_the_whole_batch(tmp_path):
    torch.multiprocessing.spawn(train_one_half, (tmp_path,), nprocs=2)
    whole = WithItsLoss()
    whole(*signals(4, 1, 3000)).backward()
    for rank in range(2):
        torch.testing.assert_close(torch.load(tmp_path / f"{rank}.pt"), whole.model.weight.grad)


def test_a_nan_shows_in_the_value():
    estimate, reference = signals(2, 2000)
    estimate[1, 7] = torch.nan
    assert STFTLoss()(estimate, reference).isnan()


@pytest.mark.parametrize(
    ("estimate", "reference", "kind", "cause"),
    [
        (torch.zeros(2, 9), torch.zeros(2, 1, 9), ValueError, r"\(2, 9\), but .* \(2, 1, 9\)"),
        (torch.zeros(1, 1, 1, 9), None, ValueError, r"\(1, 1, 1, 9\)"),
        (torch.zeros(()), None, ValueError, r"shape is \(\)"),
        (torch.zeros(0, 9), None, ValueError, "no size of 0"),
        (torch.zeros(4, 900, 1), None, ValueError, "time must be the last axis"),
        (torch.zeros(9, dtype=torch.int16), None, TypeError, "estimate has the type torch.int16"),
        (torch.zeros(9), torch.zeros(9, dtype=torch.cfloat), TypeError, "reference .*complex64"),
        (torch.zeros(9), np.zeros(9), TypeError, "reference is a ndarray"),
        (torch.zeros(9).to_sparse(), None, TypeError, "sparse"),
        (torch.zeros(9, device="meta"), None, ValueError, "estimate is on meta"),
        (torch.zeros(9), torch.zeros(9, requires_grad=True), ValueError, r"reference.detach\(\)"),
    ],
)
def test_bad_signals_raise_with_their_cause(estimate, reference, kind, cause):
    with pytest.raises(kind, match=cause):
        STFTLoss()(estimate, estimate if reference is None else reference)


@pytest.mark.parametrize(
    ("keys", "kind", "cause"),
    [
        ({"hop_size": [3]}, ValueError, 'did you mean "hop_sizes"'),
        ({"eps": -1}, ValueError, "eps"),
        ({"eps": float("nan")}, ValueError, "eps"),
        ({"mel_bins": 20}, ValueError, "needs sample_rate"),
        ({"window": 'hann"\nweight = "2'}, ValueError, "window"),
        ({"window": None}, TypeError, "window cannot be None"),
        ({"fft_sizes": [None]}, TypeError, "fft_sizes cannot be"),
    ],
)
def test_bad_keys_raise_at_once(keys, kind, cause):
    with pytest.raises(kind, match=cause):
        STFTLoss(**keys)


def test_a_second_derivative_is_refused():
    estimate, reference = signals(2000)
    value = STFTLoss()(estimate.requires_grad_(), reference)
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(value, estimate, create_graph=True)
