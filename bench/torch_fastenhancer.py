"""The PyTorch twin of `fastenhancer` in its training form, with its authors' names. It takes and
gives [batch, 1, time]."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import weight_norm

from torch_enhancers import istft, stft
from torch_twin import Table

# Channels, levels, blocks, the blocks' channels, bands and hop.
SIZES = {
    "t": (24, 2, 2, 20, 16, 256),
    "b": (48, 2, 3, 36, 24, 256),
    "s": (64, 3, 3, 48, 36, 256),
    "m": (96, 3, 4, 72, 48, 160),
}
HEADS, EXPONENT = 4, 0.3


def normed(inputs: int, outputs: int, kernel: int) -> list[nn.Module]:
    conv = nn.Conv1d(inputs, outputs, kernel, padding=(kernel - 1) // 2, bias=False)
    return [conv, nn.BatchNorm1d(outputs)]


def activated(inputs: int, outputs: int, kernel: int) -> list[nn.Module]:
    return [*normed(inputs, outputs, kernel), nn.SiLU(inplace=True)]


class Spread(nn.ConvTranspose1d):
    def __init__(self, inputs: int) -> None:
        super().__init__(inputs, 2, 8, 4, 2)
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x: Tensor, _: list[int] | None = None) -> Tensor:
        weight = self.weight * (self.scale / self.weight.norm())
        return functional.conv_transpose1d(x, weight, self.bias, 4, 2)


class RnnFormer(nn.Module):
    """On [time, batch, bands, channels]."""

    def __init__(self, bands: int, width: int, first: bool) -> None:
        super().__init__()
        self.rnn = weight_norm(weight_norm(nn.GRU(width, width), "weight_ih_l0"), "weight_hh_l0")
        self.rnn_fc, self.attn_fc = nn.Linear(width, width, False), nn.Linear(width, width, False)
        self.rnn_post_norm, self.attn_post_norm = nn.BatchNorm1d(width), nn.BatchNorm1d(width)
        self.attn = nn.ModuleDict({"qkv": weight_norm(nn.Linear(width, 3 * width, False))})
        self.pe = nn.Parameter(torch.randn(bands, width)) if first else None

    def forward(self, x: Tensor) -> Tensor:
        state = self.rnn(x.flatten(1, 2))[0].flatten(0, 1)
        x = x + self.rnn_post_norm(self.rnn_fc(state)).view(x.shape)
        x = x if self.pe is None else x + self.pe
        heads = self.attn["qkv"](x.flatten(0, 1)).unflatten(2, (HEADS, -1)).transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(*heads.chunk(3, 3)).transpose(1, 2)
        return x + self.attn_post_norm(self.attn_fc(mixed.reshape(-1, x.shape[3]))).view(x.shape)


class FastEnhancer(nn.Module):
    """Its bands start as any linear layer does, so they must be loaded to mean anything."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        width, levels, blocks, inner, bands, hop = SIZES[table.get("size", "b")]
        self.size, self.hop = table.get("fft_size", 512), table.get("hop", hop)
        bands, positions = table.get("bands", bands), self.size // 8
        self.enc_pre = nn.Sequential(*activated(8, width, 2))
        self.encoder = nn.ModuleList(
            nn.Sequential(*activated(width, width, 3)) for _ in range(levels)
        )
        to_bands = nn.Linear(positions, bands, False).requires_grad_(False)
        self.rf_pre = nn.Sequential(to_bands, *normed(width, inner, 1))
        self.rf_block = nn.Sequential(*(RnnFormer(bands, inner, i == 0) for i in range(blocks)))
        from_bands = nn.Linear(bands, positions, False).requires_grad_(False)
        self.rf_post = nn.Sequential(from_bands, *normed(inner, width, 1))
        self.decoder = nn.ModuleList(
            nn.Sequential(*activated(2 * width, width, 1), *activated(width, width, 3))
            for _ in range(levels)
        )
        self.dec_post = nn.Sequential(*activated(2 * width, width, 1), Spread(width))

    def forward(self, noisy: Tensor) -> Tensor:
        window = torch.hann_window(self.size, dtype=noisy.dtype, device=noisy.device)
        parts = torch.view_as_real(stft(noisy[:, 0], window, self.hop)[:, :-1].mT)
        parts = parts * parts.norm(dim=3, keepdim=True).clamp(min=1e-5) ** (EXPONENT - 1)
        runs = functional.pad(parts.flatten(0, 1), (0, 0, 2, 2)).flatten(1).unflatten(1, (-1, 8))
        skips = [x := self.enc_pre(runs.mT)]
        skips += [x := block(x) for block in self.encoder]
        x = self.rf_pre(x).unflatten(0, parts.shape[:2]).permute(1, 0, 3, 2).contiguous()
        x = self.rf_post(self.rf_block(x).permute(1, 0, 3, 2).flatten(0, 1))
        for block in [*self.decoder, self.dec_post]:
            x = block(torch.cat([x, skips.pop()], 1))
        mask = torch.complex(x[:, 0], x[:, 1]).view(parts.shape[:3])
        masked = torch.view_as_complex(parts.contiguous()) * mask
        spectrum = functional.pad(masked * masked.abs() ** (1 / EXPONENT - 1), (0, 1)).mT
        return istft(spectrum, window, self.hop, noisy.shape[-1]).unsqueeze(1)
