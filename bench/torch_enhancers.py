"""The PyTorch twins of `mask` and `cleanunet`. Both take and give [batch, channels, time]."""

import functools
import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from torch_twin import Demucs, Table


@functools.cache
def root_hann(size: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    return torch.hann_window(size, dtype=dtype, device=device).sqrt()


def stft(signals: Tensor, window: Tensor, hop: int) -> Tensor:
    """With tutti's framing: from [batch, time] to [batch, bins, frames]."""
    size, length = len(window), signals.shape[-1]
    frames = math.ceil((length + size - hop) / hop)
    padded = functional.pad(signals, (size - hop, frames * hop - length))
    return torch.stft(padded, size, hop, window=window, center=False, return_complex=True)


def istft(spectrum: Tensor, window: Tensor, hop: int, length: int) -> Tensor:
    # istft refuses a window that starts at zero, unless it may drop the first half frame.
    size = len(window)
    lead = size - hop - size // 2
    return torch.istft(spectrum, size, hop, window=window, length=lead + length)[:, lead:]


class Mask(nn.Module):
    def __init__(self, table: Table, channels: int = 1) -> None:
        super().__init__()
        self.size, self.hop = table.get("fft_size", 512), table.get("hop", 256)
        self.compression = table.get("compression", 0.3)
        hidden, features = table.get("hidden", 128), channels * (self.size // 2 + 1)
        self.encoder = nn.Linear(features, hidden)
        self.gru = nn.GRU(hidden, hidden, table.get("layers", 2), batch_first=True)
        self.decoder = nn.Linear(hidden, features)

    def forward(self, noisy: Tensor) -> Tensor:
        batch, _, length = noisy.shape
        window = root_hann(self.size, noisy.dtype, noisy.device)
        spectrum = stft(noisy.flatten(0, 1), window, self.hop)
        power = torch.view_as_real(spectrum).square().sum(-1).reshape(batch, -1, spectrum.shape[-1])
        x = self.encoder(((power + 1e-12) ** (self.compression / 2)).mT)
        mask = self.decoder(self.gru(x)[0]).sigmoid().mT.reshape(spectrum.shape)
        return istft(spectrum * mask, window, self.hop, length).reshape(noisy.shape)


class Attend(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.w_qs, self.w_ks, self.w_vs, self.fc = (nn.Linear(width, width, False) for _ in "qkvo")
        self.layer_norm = nn.LayerNorm(width, 1e-6)

    def forward(self, x: Tensor) -> Tensor:
        projected = (project(x) for project in (self.w_qs, self.w_ks, self.w_vs))
        q, k, v = (each.unflatten(2, (self.heads, -1)).transpose(1, 2) for each in projected)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.layer_norm(x + self.fc(mixed.transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.w_1, self.w_2 = nn.Linear(width, inner), nn.Linear(inner, width)
        self.layer_norm = nn.LayerNorm(width, 1e-6)

    def forward(self, x: Tensor) -> Tensor:
        return self.layer_norm(x + self.w_2(self.w_1(x).relu()))


def in_turn(**modules: nn.Module) -> nn.Module:
    """A Sequential whose parts have names."""
    sequence = nn.Sequential()
    for name, module in modules.items():
        sequence.add_module(name, module)
    return sequence


def make_transformer(table: Table, width: int) -> nn.Module:
    heads, inner = table.get("heads", 8), table.get("feed_forward", 2048)
    blocks = (
        in_turn(slf_attn=Attend(width, heads), pos_ffn=FeedForward(width, inner))
        for _ in range(table.get("layers", 5))
    )
    return in_turn(layer_norm=nn.LayerNorm(width, 1e-6), layer_stack=nn.Sequential(*blocks))


class CleanUNet(nn.Module):
    def __init__(self, table: Table, channels: int = 1) -> None:
        super().__init__()
        self.kernel, self.stride = table.get("kernel", 4), table.get("stride", 2)
        self.normalize = table.get("normalize", True)
        self.encoder, self.decoder = nn.ModuleList(), nn.ModuleList()
        outer, wanted = channels, table.get("hidden", 64)
        for level in range(table.get("depth", 8)):
            inner = min(wanted, table.get("max_hidden", 768))
            down = nn.Conv1d(outer, inner, self.kernel, self.stride)
            up = nn.ConvTranspose1d(inner, outer, self.kernel, self.stride)
            last = nn.ReLU() if level > 0 else nn.Identity()
            self.encoder.append(nn.Sequential(down, nn.ReLU(), *Demucs.gate(inner)))
            self.decoder.insert(0, nn.Sequential(*Demucs.gate(inner), up, last))
            outer, wanted = inner, int(inner * table.get("growth", 2))
        width = table.get("width", 512)
        self.tsfm_conv1 = nn.Conv1d(outer, width, 1)
        self.tsfm_encoder = make_transformer(table, width)
        self.tsfm_conv2 = nn.Conv1d(width, outer, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv1d | nn.ConvTranspose1d):
                scale = (layer.weight.detach().std() / 0.1).sqrt()
                layer.weight.data /= scale
                layer.bias.data /= scale

    def valid_length(self, length: int) -> int:
        for _ in self.encoder:
            length = max(math.ceil((length - self.kernel) / self.stride) + 1, 1)
        for _ in self.decoder:
            length = (length - 1) * self.stride + self.kernel
        return length

    def forward(self, noisy: Tensor) -> Tensor:
        length = noisy.shape[-1]
        level = noisy.mean(1, keepdim=True).std(-1, keepdim=True) + 1e-3 if self.normalize else 1
        x = functional.pad(noisy / level, (0, self.valid_length(length) - length))
        skips = []
        for block in self.encoder:
            x = block(x)
            skips.append(x)
        x = self.tsfm_conv2(self.tsfm_encoder(self.tsfm_conv1(x).mT).mT)
        for block in self.decoder:
            x = block(x + skips.pop())
        return x[..., :length] * level
