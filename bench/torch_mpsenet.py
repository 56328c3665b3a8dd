"""The PyTorch twin of `mpsenet`, with its authors' names. It takes and gives [batch, 1, time]."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from torch_enhancers import in_turn, istft, stft
from torch_twin import Table

EXPONENT = 0.3


def activated(width: int, *first: nn.Module) -> nn.Sequential:
    return nn.Sequential(*first, nn.InstanceNorm2d(width, affine=True), nn.PReLU(width))


class DenseBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.dense_block = nn.ModuleList(
            activated(
                width,
                nn.ZeroPad2d((1, 1, 2**i, 0)),
                nn.Conv2d((i + 1) * width, width, (2, 3), dilation=(2**i, 1)),
            )
            for i in range(4)
        )

    def forward(self, x: Tensor) -> Tensor:
        joined = x
        for i, layer in enumerate(self.dense_block):
            joined = torch.cat([x, joined], 1) if i > 0 else x
            x = layer(joined)
        return x


class Transformer(nn.Module):
    """On [steps, batch, sequences, channels]."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(width) for _ in range(3))
        self.attention = nn.MultiheadAttention(width, 4)
        gru = nn.GRU(width, 2 * width, bidirectional=True)
        self.ffn = nn.ModuleDict({"gru": gru, "linear": nn.Linear(4 * width, width)})

    def forward(self, given: Tensor) -> Tensor:
        x = given.flatten(1, 2)
        h = self.norm1(x)
        x = x + self.attention(h, h, h, need_weights=False)[0]
        x = x + self.ffn["linear"](functional.leaky_relu(self.ffn["gru"](self.norm2(x))[0]))
        return given + self.norm3(x).view(given.shape)


class SubPixel(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(width, 2 * width, (1, 3), padding=(0, 1))

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x).unflatten(1, (2, -1)).permute(0, 2, 3, 4, 1).flatten(3)


class LearntSigmoid(nn.Module):
    def __init__(self, bins: int) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.ones(bins, 1))

    def forward(self, x: Tensor) -> Tensor:
        return 2 * (x * self.slope.mT).sigmoid()


class MpSeNet(nn.Module):
    def __init__(self, table: Table) -> None:
        super().__init__()
        self.size, self.hop = table.get("fft_size", 400), table.get("hop", 100)
        width = table.get("channels", 64)
        self.dense_encoder = in_turn(
            dense_conv_1=activated(width, nn.Conv2d(2, width, 1)),
            dense_block=DenseBlock(width),
            dense_conv_2=activated(width, nn.Conv2d(width, width, (1, 3), (1, 2), (0, 1))),
        )
        self.TSTransformer = nn.ModuleList(
            in_turn(time_transformer=Transformer(width), freq_transformer=Transformer(width))
            for _ in range(table.get("blocks", 4))
        )
        self.mask_decoder = in_turn(
            dense_block=DenseBlock(width),
            mask_conv=activated(width, SubPixel(width)).append(nn.Conv2d(width, 1, (1, 2))),
            lsigmoid=LearntSigmoid(self.size // 2 + 1),
        )
        self.phase_decoder = in_turn(
            dense_block=DenseBlock(width),
            phase_conv=activated(width, SubPixel(width)),
            phase_conv_r=nn.Conv2d(width, 1, (1, 2)),
            phase_conv_i=nn.Conv2d(width, 1, (1, 2)),
        )

    def forward(self, noisy: Tensor) -> Tensor:
        window = torch.hann_window(self.size, dtype=noisy.dtype, device=noisy.device)
        gain = (noisy.square().mean(2, keepdim=True) + 1e-20).rsqrt()
        z = stft((noisy * gain)[:, 0], window, self.hop).mT.unsqueeze(1)
        magnitude = (z.real.square() + z.imag.square() + 1e-9) ** (EXPONENT / 2)
        phase = torch.atan2(z.imag + 1e-10, z.real + 1e-5)
        x = self.dense_encoder(torch.cat([magnitude, phase], 1)).permute(2, 0, 3, 1)
        for block in self.TSTransformer:
            along_frequency, along_time = block.children()
            x = along_time(along_frequency(x.transpose(0, 2)).transpose(0, 2))
        x = x.permute(1, 3, 0, 2)
        dense, widen, real, imaginary = self.phase_decoder.children()
        h = widen(dense(x))
        masked = (magnitude * self.mask_decoder(x)) ** (1 / EXPONENT)
        estimate = torch.polar(masked, torch.atan2(imaginary(h), real(h)))[:, 0].mT
        return istft(estimate, window, self.hop, noisy.shape[-1]).unsqueeze(1) / gain
