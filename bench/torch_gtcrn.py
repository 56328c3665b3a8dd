"""The PyTorch twin of `gtcrn`, with its authors' names. It takes and gives [batch, 1, time]."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from torch_enhancers import in_turn, istft, root_hann, stft
from torch_twin import Table

WIDTH, HALF = 16, 8


def neighbours(x: Tensor) -> Tensor:
    return functional.unfold(x, (1, 3), padding=(0, 1)).unflatten(2, x.shape[2:])


def strided(kind: type[nn.Module], inputs: int, outputs: int, groups: int) -> nn.Module:
    return in_turn(
        conv=kind(inputs, outputs, (1, 5), (1, 2), (0, 2), groups=groups),
        bn=nn.BatchNorm2d(outputs),
        act=nn.PReLU() if outputs == WIDTH else nn.Tanh(),
    )


class Gated(nn.Module):
    def __init__(self, kind: type[nn.Module], dilation: int) -> None:
        super().__init__()
        self.past = 2 * dilation
        padding = (0 if kind is nn.Conv2d else self.past, 1)
        self.point_conv1, self.point_bn1 = kind(3 * HALF, WIDTH, 1), nn.BatchNorm2d(WIDTH)
        self.depth_conv = kind(WIDTH, WIDTH, 3, 1, padding, dilation=(dilation, 1), groups=WIDTH)
        self.depth_bn = nn.BatchNorm2d(WIDTH)
        self.point_conv2, self.point_bn2 = kind(WIDTH, HALF, 1), nn.BatchNorm2d(HALF)
        self.point_act, self.depth_act = nn.PReLU(), nn.PReLU()
        gru = nn.GRU(HALF, WIDTH, batch_first=True)
        self.tra = nn.ModuleDict({"att_gru": gru, "att_fc": nn.Linear(WIDTH, HALF)})

    def forward(self, x: Tensor) -> Tensor:
        h, aside = x.chunk(2, 1)
        h = self.point_act(self.point_bn1(self.point_conv1(neighbours(h))))
        h = self.depth_conv(functional.pad(h, (0, 0, self.past, 0)))
        h = self.point_bn2(self.point_conv2(self.depth_act(self.depth_bn(h))))
        gains = self.tra["att_fc"](self.tra["att_gru"](h.square().mean(3).mT)[0]).sigmoid()
        return torch.stack([h * gains.mT[..., None], aside], 2).flatten(1, 2)


class TwoGrus(nn.Module):
    def __init__(self, hidden: int, both: bool) -> None:
        super().__init__()
        self.rnn1 = nn.GRU(HALF, hidden, batch_first=True, bidirectional=both)
        self.rnn2 = nn.GRU(HALF, hidden, batch_first=True, bidirectional=both)

    def forward(self, x: Tensor) -> Tensor:
        first, second = x.flatten(0, 1).chunk(2, 2)
        return torch.cat([self.rnn1(first)[0], self.rnn2(second)[0]], 2).view(x.shape)


class DualPath(nn.Module):
    def __init__(self, positions: int) -> None:
        super().__init__()
        self.intra_rnn, self.inter_rnn = TwoGrus(HALF // 2, True), TwoGrus(HALF, False)
        self.intra_fc, self.inter_fc = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.intra_ln, self.inter_ln = (nn.LayerNorm([positions, WIDTH], 1e-8) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1)
        x = x + self.intra_ln(self.intra_fc(self.intra_rnn(x)))
        x = x + self.inter_ln(self.inter_fc(self.inter_rnn(x.transpose(1, 2))).transpose(1, 2))
        return x.permute(0, 3, 1, 2)


class Gtcrn(nn.Module):
    """Its bands start as any linear layer does, so they must be loaded to mean anything."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self.size, self.hop = table.get("fft_size", 512), table.get("hop", 256)
        self.kept, bands = table.get("kept_bins", 65), table.get("bands", 64)
        high = self.size // 2 + 1 - self.kept
        self.erb = nn.ModuleDict(
            {"erb_fc": nn.Linear(high, bands, False), "ierb_fc": nn.Linear(bands, high, False)}
        ).requires_grad_(False)
        down, up = nn.Conv2d, nn.ConvTranspose2d
        encoder = [strided(down, 9, WIDTH, 1), strided(down, WIDTH, WIDTH, 2)]
        encoder += [Gated(down, dilation) for dilation in (1, 2, 5)]
        decoder: list[nn.Module] = [Gated(up, dilation) for dilation in (5, 2, 1)]
        decoder += [strided(up, WIDTH, WIDTH, 2), strided(up, WIDTH, 2, 1)]
        self.encoder = nn.ModuleDict({"en_convs": nn.ModuleList(encoder)})
        self.dpgrnn1, self.dpgrnn2 = (DualPath((self.kept + bands + 3) // 4) for _ in range(2))
        self.decoder = nn.ModuleDict({"de_convs": nn.ModuleList(decoder)})

    def map_high_bins(self, x: Tensor, name: str) -> Tensor:
        return torch.cat([x[..., : self.kept], self.erb[name](x[..., self.kept :])], 3)

    def forward(self, noisy: Tensor) -> Tensor:
        window = root_hann(self.size, noisy.dtype, noisy.device)
        spectrum = stft(noisy[:, 0], window, self.hop)
        parts = torch.view_as_real(spectrum).permute(0, 3, 2, 1)
        x = torch.cat([(parts.square().sum(1, keepdim=True) + 1e-12).sqrt(), parts], 1)
        x = neighbours(self.map_high_bins(x, "erb_fc"))
        skips = [x := block(x) for block in self.encoder["en_convs"].children()]
        x = self.dpgrnn2(self.dpgrnn1(x))
        for block in self.decoder["de_convs"].children():
            x = block(x + skips.pop())
        mask = self.map_high_bins(x, "ierb_fc").mT
        masked = spectrum * torch.complex(mask[:, 0], mask[:, 1])
        return istft(masked, window, self.hop, noisy.shape[-1]).unsqueeze(1)
