"""The PyTorch twin of a tutti recipe: the rival in benchmarks, and the reference in tests."""

import math
import re
from collections.abc import Callable, Iterator
from functools import reduce
from operator import add
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Table = dict[str, Any]
Loss = Callable[[Tensor, Tensor], Tensor]


def own_name(key: str) -> str:
    """What tutti calls a tensor of a state dict. Only the parts of a normalised weight differ."""
    return re.sub(
        r"parametrizations\.(\w+)\.original(\d)", lambda m: f"{m[1]}_{'gv'[int(m[2])]}", key
    )


class Bottleneck(nn.Module):
    def __init__(self, width: int, causal: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width, num_layers=2, bidirectional=not causal)
        self.linear = nn.Identity() if causal else nn.Linear(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(self.lstm(x.permute(2, 0, 1))[0]).permute(1, 2, 0)


class Demucs(nn.Module):
    """Takes and gives [batch, 1, time]."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self.kernel, self.stride = table.get("kernel", 8), table.get("stride", 4)
        self.doublings = int(math.log2(table.get("resample", 4)))
        self.normalize = table.get("normalize", True)
        self.encoder, self.decoder = nn.ModuleList(), nn.ModuleList()
        outer, inner = 1, table.get("hidden", 48)
        for level in range(table.get("depth", 5)):
            down = nn.Conv1d(outer, inner, self.kernel, self.stride)
            up = nn.ConvTranspose1d(inner, outer, self.kernel, self.stride)
            last = nn.ReLU() if level > 0 else nn.Identity()
            self.encoder.append(nn.Sequential(down, nn.ReLU(), *self.gate(inner)))
            self.decoder.insert(0, nn.Sequential(*self.gate(inner), up, last))
            grown = int(inner * table.get("growth", 2))
            outer, inner = inner, min(grown, table.get("max_hidden", 10000))
        self.lstm = Bottleneck(outer, table.get("causal", True))
        for layer in self.modules():
            if isinstance(layer, nn.Conv1d | nn.ConvTranspose1d):
                scale = (layer.weight.detach().std() / 0.1).sqrt()
                layer.weight.data /= scale
                layer.bias.data /= scale
        taps = torch.sinc(torch.arange(112) - 55.5) * torch.hann_window(224)[1::2]
        self.register_buffer("taps", taps.view(1, 1, -1), persistent=False)

    @staticmethod
    def gate(channels: int) -> list[nn.Module]:
        return [nn.Conv1d(channels, 2 * channels, 1), nn.GLU(dim=1)]

    def valid_length(self, length: int) -> int:
        length <<= self.doublings
        for _ in self.encoder:
            length = max(math.ceil((length - self.kernel) / self.stride) + 1, 1)
        for _ in self.decoder:
            length = (length - 1) * self.stride + self.kernel
        return math.ceil(length / 2**self.doublings)

    def forward(self, noisy: Tensor) -> Tensor:
        length = noisy.shape[-1]
        level = noisy.std(dim=-1, keepdim=True)
        x = noisy / (level + 1e-3) if self.normalize else noisy
        x = functional.pad(x, (0, self.valid_length(length) - length))
        for _ in range(self.doublings):
            between = functional.conv1d(functional.pad(x, (55, 56)), self.taps)
            x = torch.stack([x, between], dim=-1).flatten(-2)
        skips = []
        for block in self.encoder:
            x = block(x)
            skips.append(x)
        x = self.lstm(x)
        for block in self.decoder:
            x = block(x + skips.pop()[..., : x.shape[-1]])
        for _ in range(self.doublings):
            x = functional.pad(x, (0, x.shape[-1] % 2))
            between = functional.conv1d(functional.pad(x[..., 1::2], (56, 55)), self.taps)
            x = (x[..., ::2] + between) / 2
        return x[..., :length] * level if self.normalize else x[..., :length]


def make_loss(tables: Table, device: str = "cpu", dtype: torch.dtype = torch.float32) -> Loss:
    """The STFT loss, plus L1 if the tables have it, for [batch, 1, time]."""
    stft = tables["stft"]
    sizes, hops = stft.get("fft_sizes", [1024, 2048, 512]), stft.get("hop_sizes", [120, 240, 50])
    lengths = stft.get("win_lengths", [600, 1200, 240])
    windows = [torch.hann_window(length, device=device, dtype=dtype) for length in lengths]
    axes = (1, 2) if stft.get("scope") == "example" else None
    power = stft.get("compression", 0.3)

    def analyse(x: Tensor, size: int, hop: int, window: Tensor) -> tuple[Tensor, Tensor]:
        """The spectrum as pairs of reals, and its magnitude."""
        z = torch.stft(x[:, 0], size, hop, len(window), window, return_complex=True)
        pairs = torch.view_as_real(z)
        return pairs, pairs.square().sum(-1).clamp(min=stft.get("eps", 1e-7)).sqrt()

    def terms(estimate: Tensor, reference: Tensor, *resolution: Any) -> list[Tensor]:
        """Weighted. A term without weight is left out, so that it costs PyTorch no time."""
        (z_got, got), (z_wanted, wanted) = (analyse(x, *resolution) for x in (estimate, reference))
        found = []
        if weight := stft.get("convergence", 0.125):
            error = torch.linalg.vector_norm(wanted - got, dim=axes)
            found.append(weight * (error / torch.linalg.vector_norm(wanted, dim=axes)).mean())
        if weight := stft.get("log_magnitude", 0.125):
            found.append(weight * functional.l1_loss(got.log(), wanted.log()))
        if weight := stft.get("compressed_magnitude", 0):
            found.append(weight * functional.mse_loss(got**power, wanted**power))
        if weight := stft.get("compressed_complex", 0):
            z_got = z_got * got[..., None] ** (power - 1)
            z_wanted = z_wanted * wanted[..., None] ** (power - 1)
            found.append(2 * weight * functional.mse_loss(z_got, z_wanted))  # two reals a bin
        return found

    def loss(estimate: Tensor, reference: Tensor) -> Tensor:
        parts = [functional.l1_loss(estimate, reference)] if "l1" in tables else []
        for resolution in zip(sizes, hops, windows, strict=True):
            parts.append(reduce(add, terms(estimate, reference, *resolution)) / len(sizes))
        return reduce(add, parts)

    return loss


class Muon(torch.optim.Optimizer):
    """torch.optim.Muon with `match_rms_adamw`, but in the weights' own precision, and with AdamW
    for all that is no matrix. A convolution's weight has its first axis as the rows. It goes by
    shapes alone, so unlike tutti it takes norms and position tables of two axes for matrices."""

    def __init__(self, parameters: Iterator[nn.Parameter], momentum: float = 0.95, **keys: Any):
        every = [p for p in parameters if p.requires_grad]
        self.rest = torch.optim.AdamW([p for p in every if not self.is_matrix(p)], **keys)
        super().__init__(every, self.rest.defaults | {"momentum": momentum})

    @staticmethod
    def is_matrix(weight: Tensor) -> bool:
        return weight.dim() > 1 and min(weight.flatten(1).shape) >= 4

    @staticmethod
    def orthogonalised(matrix: Tensor) -> Tensor:
        """Five steps of the quintic iteration, taken on the singular values themselves."""
        left, values, right = torch.linalg.svd(matrix, full_matrices=False)
        values = values / values.norm().clamp(min=1e-7)
        for _ in range(5):
            values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
        result: Tensor = left * values @ right
        return result

    def step(self, closure: Any = None) -> Any:
        keys = self.param_groups[0]
        self.rest.param_groups[0]["lr"] = keys["lr"]
        self.rest.step()
        for weight in filter(self.is_matrix, keys["params"]):
            mean = self.state[weight].setdefault("mean", torch.zeros_like(weight))
            mean.lerp_(weight.grad, 1 - keys["momentum"])
            move = self.orthogonalised(weight.grad.lerp(mean, keys["momentum"]).flatten(1))
            weight.data *= 1 - keys["lr"] * keys["weight_decay"]
            weight.data -= 0.2 * max(move.shape) ** 0.5 * keys["lr"] * move.view_as(weight)


def make_optimizer(model: nn.Module, table: Table, **extra: bool) -> torch.optim.Optimizer:
    kinds: dict[str, Callable[..., torch.optim.Optimizer]] = {
        "adam": torch.optim.Adam,
        "adamw": torch.optim.AdamW,
        "muon": Muon,
        "sgd": torch.optim.SGD,
    }
    options = {key: value for key, value in table.items() if key not in ("type", "clip_norm")}
    return kinds[table.get("type", "adam")](model.parameters(), **options, **extra)


def make_step(
    model: nn.Module, loss: Loss, optimizer: torch.optim.Optimizer, clip_norm: float | None
) -> Loss:
    """A training step from noisy and clean, which gives the loss before the update."""

    def step(noisy: Tensor, clean: Tensor) -> Tensor:
        optimizer.zero_grad()
        value = loss(model(noisy), clean)
        value.backward()
        if clip_norm is not None:
            nn.utils.clip_grad_norm_(model.parameters(), clip_norm)
        optimizer.step()
        return value.detach()

    return step
