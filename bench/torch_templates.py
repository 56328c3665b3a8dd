"""The PyTorch twins of the enhancers, by template and by type. Those of `crn` and `conv-tasnet` are
here, and take their sizes from the recipe's [model]. All take and give [batch, 1, time]."""

import tomllib
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from torch_enhancers import Mask, istft, root_hann, stft
from torch_fastenhancer import FastEnhancer
from torch_gtcrn import Gtcrn
from torch_mpsenet import MpSeNet
from torch_twin import Demucs, Table


def template(name: str) -> Table:
    return tomllib.loads((Path(__file__).parents[1] / "recipes" / f"{name}.toml").read_text())


def by_name(table: Table) -> dict[str, Table]:
    return {layer["name"]: layer for layer in table["layers"] if "name" in layer}


class Crn(nn.Module):
    def __init__(self, table: Table) -> None:
        super().__init__()
        named = by_name(table)
        self.size, self.hop = named["spectrum"]["fft_size"], named["spectrum"]["hop"]
        inputs = 2
        for name in ("down1", "down2", "down3", "down4", "up4", "up3", "up2"):
            outputs = named[name]["channels"]
            kind = nn.Conv2d if name.startswith("down") else nn.ConvTranspose2d
            block = [kind(inputs, outputs, (2, 3), (1, 2), (0, 1)), nn.BatchNorm2d(outputs)]
            # The first layer of `up` adds the skip connection.
            first = [] if name.startswith("down") else [nn.Identity()]
            self.add_module(name, nn.Sequential(*first, *block, nn.PReLU()))
            inputs = outputs
        features, hidden = named["expand"]["channels"], named["gru"]["hidden"]
        self.gru = nn.GRU(features, hidden, batch_first=True)
        self.expand = nn.Linear(hidden, features)
        self.out = nn.ConvTranspose2d(inputs, 2, (1, 3), (1, 2), (0, 1))

    def forward(self, noisy: Tensor) -> Tensor:
        window = root_hann(self.size, noisy.dtype, noisy.device)
        spectrum = stft(noisy[:, 0], window, self.hop)
        x = torch.view_as_real(spectrum).permute(0, 3, 2, 1)
        x = x * (x.square().sum(1, keepdim=True) + 1e-12) ** ((0.3 - 1) / 2)
        skips = []
        for down in (self.down1, self.down2, self.down3, self.down4):
            x = down(functional.pad(x, (0, 0, 1, 0)))
            skips.append(x)
        frames = x.permute(0, 2, 3, 1)
        x = self.expand(self.gru(frames.flatten(2))[0]).reshape(frames.shape).permute(0, 3, 1, 2)
        for up in (self.up4, self.up3, self.up2):
            x = up[2:](up[1](x + skips.pop())[:, :, :-1])
        mask = self.out(x + skips.pop()).tanh().mT
        masked = spectrum * torch.complex(mask[:, 0], mask[:, 1])
        return istft(masked, window, self.hop, noisy.shape[-1]).unsqueeze(1)


def global_norm(channels: int) -> nn.Module:
    return nn.GroupNorm(1, channels, eps=1e-8)


class Residual(nn.Sequential):
    def __init__(self, outer: int, inner: int, dilation: int) -> None:
        depthwise = nn.Conv1d(inner, inner, 3, padding=dilation, dilation=dilation, groups=inner)
        widen = nn.Conv1d(outer, inner, 1)
        super().__init__(widen, nn.PReLU(), global_norm(inner))
        self.extend([depthwise, nn.PReLU(), global_norm(inner)])
        self.out = nn.Conv1d(inner, outer, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class ConvTasNet(nn.Module):
    def __init__(self, table: Table) -> None:
        super().__init__()
        named, blocks = by_name(table), table["blocks"]
        filters, stride = named["encoder"]["channels"], named["encoder"]["stride"]
        outer, inner = named["bottleneck"]["channels"], blocks["residual"][0]["channels"]
        dilations = blocks["stack"][0]["each"]["dilation"]
        self.encoder = nn.Conv1d(1, filters, 2 * stride, stride, stride, bias=False)
        self.norm, self.bottleneck = global_norm(filters), nn.Conv1d(filters, outer, 1)
        self.stacks = nn.Sequential()
        for _ in range(named["stacks"]["repeat"]):
            stack = nn.Sequential(*(Residual(outer, inner, each) for each in dilations))
            self.stacks.append(nn.Sequential(stack))
        self.prelu, self.masker = nn.PReLU(), nn.Conv1d(outer, filters, 1)
        self.decoder = nn.ConvTranspose1d(
            filters, 1, 2 * stride, stride, stride, output_padding=stride - 1, bias=False
        )

    def forward(self, noisy: Tensor) -> Tensor:
        frames = self.encoder(noisy).relu()
        x = self.stacks(self.bottleneck(self.norm(frames)))
        return self.decoder(frames * self.masker(self.prelu(x)).sigmoid())[..., : noisy.shape[-1]]


Twins = dict[str, Callable[[Table], nn.Module]]
PUBLISHED: Twins = {"gtcrn": Gtcrn, "fastenhancer": FastEnhancer, "mpsenet": MpSeNet}
TEMPLATE_TWINS: Twins = {"crn": Crn, "conv-tasnet": ConvTasNet, **PUBLISHED}
ENHANCER_TWINS: Twins = {"demucs": Demucs, "mask": Mask, **PUBLISHED}
