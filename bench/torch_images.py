"""PyTorch twins of the image models and losses. They take [batch, channels, height, width]."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Table = dict[str, Any]


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv, self.bn = nn.Conv2d(inputs, outputs, 3), nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return functional.max_pool2d(self.bn(self.conv(x).relu()), 2)


class Cnn(nn.Module):
    def __init__(self, table: Table, shape: list[int], classes: int) -> None:
        super().__init__()
        filters = [shape[0], *table.get("filters", [32, 64, 128, 128, 128])]
        self.blocks = nn.Sequential(*(Block(*pair) for pair in pairwise(filters)))
        self.dropout = nn.Dropout(table.get("dropout", 0.5))
        height, width = shape[1:]
        for _ in self.blocks:
            height, width = (height - 2) // 2, (width - 2) // 2
        widths = [filters[-1] * height * width, *table.get("dense", [128, 64, 32])]
        self.dense = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.head = nn.Linear(widths[-1], classes)

    def forward(self, x: Tensor) -> Tensor:
        x = self.dropout(self.blocks(x)).flatten(1)
        for layer in self.dense:
            x = layer(x).relu()
        return self.head(x)


class Twice(nn.Module):
    def __init__(self, inputs: int, outputs: int, dilation: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=dilation, dilation=dilation)
        self.bn1, self.bn2 = nn.BatchNorm2d(outputs), nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn2(self.conv2(self.bn1(self.conv1(x).relu())).relu())


class Residual(Twice):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.shortcut = nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.shortcut(x) + super().forward(x)


class Atrous(nn.Module):
    def __init__(self, inputs: int, outputs: int, dilations: list[int]) -> None:
        super().__init__()
        self.shortcut = nn.Conv2d(inputs, outputs, 1)
        self.branches = nn.ModuleList(Twice(inputs, outputs, each) for each in dilations)

    def forward(self, x: Tensor) -> Tensor:
        return sum((branch(x) for branch in self.branches), self.shortcut(x))


class Gate(nn.Module):
    def __init__(self, guide: int, skip: int) -> None:
        super().__init__()
        inner = (skip + 1) // 2
        self.skip, self.guide = nn.Conv2d(skip, inner, 1, bias=False), nn.Conv2d(guide, inner, 1)
        self.score = nn.Conv2d(inner, 1, 1)

    def forward(self, skip: Tensor, guide: Tensor) -> Tensor:
        return skip * self.score((self.skip(skip) + self.guide(guide)).relu()).sigmoid()


class UNet(nn.Module):
    def __init__(self, table: Table, shape: list[int], classes: int) -> None:
        super().__init__()

        def block(inputs: int, outputs: int) -> nn.Module:
            if table.get("block") == "atrous":
                return Atrous(inputs, outputs, table.get("dilations", [1, 3, 15]))
            return (Residual if table.get("block") == "residual" else Twice)(inputs, outputs)

        filters = table.get("filters", [16, 32, 64, 128, 256])
        upward = list(pairwise(reversed(filters)))
        self.down = nn.ModuleList(block(*pair) for pair in pairwise([shape[0], *filters]))
        self.gates = nn.ModuleList(Gate(*pair) for pair in upward if table.get("attention"))
        self.up = nn.ModuleList(block(below + skip, skip) for below, skip in upward)
        self.head = nn.Conv2d(filters[0], classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = [self.down[0](x)]
        for block in self.down[1:]:
            skips.append(block(functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for level, block in enumerate(self.up):
            skip = skips.pop()
            x = functional.interpolate(x, skip.shape[2:])
            x = block(torch.cat([x, self.gates[level](skip, x) if self.gates else skip], 1))
        return self.head(x)


class Fcn8(nn.Module):
    def __init__(self, table: Table, shape: list[int], classes: int) -> None:
        super().__init__()
        filters = table.get("filters", [64, 128, 256, 512, 512])
        self.features, inputs = nn.Sequential(), shape[0]
        for outputs, count in zip(filters, [2, 2, 3, 3, 3], strict=True):
            for _ in range(count):
                conv = nn.Conv2d(inputs, outputs, 3, padding=1)
                self.features.extend([conv, nn.BatchNorm2d(outputs), nn.ReLU()])
                inputs = outputs
            self.features.append(nn.MaxPool2d(2))
        self.score8, self.score16, self.score32 = (nn.Conv2d(n, classes, 1) for n in filters[2:])

    def forward(self, x: Tensor) -> Tensor:
        eighth = self.features[:24](x)
        sixteenth = self.features[24:34](eighth)
        scores = self.score32(self.features[34:](sixteenth))
        for finer in (self.score16(sixteenth), self.score8(eighth)):
            scores = functional.interpolate(scores, finer.shape[2:], mode="bilinear") + finer
        return functional.interpolate(scores, x.shape[2:], mode="bilinear")


def make_model(table: Table, shape: list[int], classes: int) -> nn.Module:
    """`shape` is [channels, height, width]. ResNet is timm's own."""
    if table["type"] == "resnet":
        import timm

        name = f"resnet{table.get('depth', 50)}"
        return timm.create_model(name, in_chans=shape[0], num_classes=classes)
    return {"cnn": Cnn, "unet": UNet, "fcn8": Fcn8}[table["type"]](table, shape, classes)


def make_loss(tables: Table, ignore: int = 255) -> Callable[[Tensor, Tensor], Tensor]:
    """From logits and class numbers."""

    def loss(logits: Tensor, targets: Tensor) -> Tensor:
        scored = targets != ignore
        logits, targets = logits.movedim(1, -1)[scored], targets[scored]
        binary = logits.shape[1] == 1
        truth = functional.one_hot(targets, max(2, logits.shape[1])).to(logits.dtype)
        total = logits.new_zeros(())
        if (table := tables.get("cross_entropy")) is not None:
            weights = logits.new_tensor(table.get("class_weights", [1] * logits.shape[1]))
            smoothing = table.get("label_smoothing", 0)
            total += functional.cross_entropy(logits, targets, weights, label_smoothing=smoothing)
        if (table := tables.get("bce")) is not None:
            total += functional.binary_cross_entropy_with_logits(
                logits,
                truth[:, 1:] if binary else truth,
                pos_weight=logits.new_tensor(table.get("pos_weight", 1)),
            )
        if (table := tables.get("dice")) is not None:
            p, t = logits.sigmoid() if binary else logits.softmax(1)[:, 1:], truth[:, 1:]
            smooth = table.get("smooth", 1)
            total += 1 - ((2 * (p * t).sum(0) + smooth) / ((p + t).sum(0) + smooth)).mean()
        return total

    return loss
