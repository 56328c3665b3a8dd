"""tutti's multi-resolution STFT loss, as a PyTorch module."""

import json
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from . import _core

__all__ = ["STFTLoss"]


def _toml_value(key: str, value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return f"[{', '.join(_toml_value(key, item) for item in value)}]"
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, int | str):
        return json.dumps(value, ensure_ascii=False)  # which spells these as TOML does
    raise TypeError(f"{key} cannot be {value!r}")


def _check(estimate: torch.Tensor, reference: torch.Tensor) -> None:
    for name, signal in (("estimate", estimate), ("reference", reference)):
        if not isinstance(signal, torch.Tensor):
            raise TypeError(f"{name} is a {type(signal).__name__}, not a tensor")
        if not signal.is_floating_point():
            raise TypeError(f"{name} has the type {signal.dtype}; give real floats")
        if signal.layout != torch.strided or signal.is_nested:
            raise TypeError(f"{name} is sparse or nested; give a dense tensor")
        if signal.device.type not in ("cpu", "cuda"):
            raise ValueError(f"{name} is on {signal.device}; the loss runs on the CPU or CUDA")
    if estimate.device != reference.device:
        raise ValueError(f"estimate is on {estimate.device}, but reference on {reference.device}")
    shape = tuple(estimate.shape)
    if shape != tuple(reference.shape):
        raise ValueError(f"estimate has the shape {shape}, but reference {tuple(reference.shape)}")
    if not 1 <= len(shape) <= 3 or 0 in shape:
        raise ValueError(
            f"the shape is {shape}; give (samples,), (examples, samples) or "
            "(examples, channels, samples), with no size of 0"
        )
    if len(shape) > 1 and shape[-1] <= 2 < shape[-2]:
        raise ValueError(f"the shape is {shape}; time must be the last axis")
    if reference.requires_grad and torch.is_grad_enabled():
        raise ValueError(
            "reference requires a gradient, which only the first argument gets; "
            "call loss(estimate, reference.detach())"
        )


def _visiting(device: str) -> AbstractContextManager[Any]:
    """A thread that has chosen no GPU would otherwise get a context on the first."""
    return nullcontext() if device == "cpu" else torch.cuda.device(device)


class _Function(torch.autograd.Function):
    """The forward pass works out the gradient too, while the spectra are at hand."""

    @staticmethod
    def forward(
        ctx: Any, estimate: torch.Tensor, reference: torch.Tensor, loss: _core.Loss, learns: bool
    ) -> torch.Tensor:
        value = estimate.new_empty(())
        gradient = torch.empty_like(estimate) if learns else None
        examples = estimate.shape[0] if estimate.dim() > 1 else 1
        channels = estimate.shape[1] if estimate.dim() > 2 else 1
        arguments = (
            estimate.data_ptr(),
            reference.data_ptr(),
            examples,
            channels,
            estimate.shape[-1],
            value.data_ptr(),
            gradient.data_ptr() if gradient is not None else 0,
        )
        if estimate.is_cuda:
            stream = torch.cuda.current_stream(estimate.device).cuda_stream
            try:
                loss.run(*arguments, stream)
            except MemoryError:
                # The loss has memory of its own, which PyTorch's cache may be sitting on.
                torch.cuda.empty_cache()
                loss.run(*arguments, stream)
        else:
            loss.set_threads(torch.get_num_threads())
            loss.run(*arguments, 0)
        ctx.save_for_backward(gradient)
        return value

    @staticmethod
    def backward(ctx: Any, *incoming: torch.Tensor) -> tuple[torch.Tensor, None, None, None]:
        if torch.is_grad_enabled():
            raise RuntimeError("STFTLoss has no second derivative; leave out create_graph=True")
        return incoming[0] * ctx.saved_tensors[0], None, None, None


class STFTLoss(torch.nn.Module):
    """Takes the keys of a recipe's [loss.stft], and `sample_rate` if they speak of frequencies.

    STFTLoss(convergence=1, log_magnitude=1, eps=1e-8) is auraloss's MultiResolutionSTFTLoss().
    """

    def __init__(self, **keys: Any) -> None:
        super().__init__()
        self._keys = {key: _toml_value(key, value) for key, value in keys.items()}
        self._by_device: dict[str, _core.Loss] = {}
        self._on("cpu")  # bad keys raise at once
        self._last_device = "cpu"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_by_device": {}}

    def extra_repr(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self._keys.items())

    def _on(self, device: str) -> _core.Loss:
        if device not in self._by_device:
            lines = (f"{_toml_value(key, key)} = {value}" for key, value in self._keys.items())
            self._by_device[device] = _core.Loss("\n".join(lines), device)
        return self._by_device[device]

    def forward(self, estimate: torch.Tensor, reference: torch.Tensor) -> torch.Tensor:
        """Gives a float32 scalar on the signals' device. Time is their last axis."""
        _check(estimate, reference)
        self._last_device = device = str(estimate.device)
        # None of these copies a contiguous float32 tensor.
        estimate, reference = (x.float().resolve_neg().contiguous() for x in (estimate, reference))
        learns = estimate.requires_grad and torch.is_grad_enabled()
        with _visiting(device):
            return _Function.apply(estimate, reference, self._on(device), learns)

    if hasattr(torch, "compiler"):
        # It must not trace what works on addresses.
        forward = torch.compiler.disable(forward)

    def term(self, name: str) -> float:
        """An unweighted term of the last call, such as "convergence". It waits for a GPU."""
        with _visiting(self._last_device):
            return self._on(self._last_device).term(name)
