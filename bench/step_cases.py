"""The training steps that the benchmarks time, as recipes."""

from dataclasses import dataclass
from typing import Any

Table = dict[str, Any]


@dataclass(frozen=True)
class Case:
    title: str
    batch: int
    # A recipe's task, data, model and losses. Without a model, the loss runs alone.
    tables: Table
    # Timed in a turn: enough for a few seconds on the CPU.
    steps: int = 5
    # On the CPU, each core is a replica with one shard.
    cores: int = 2
    gpu_shards: int = 1
    # Without one, each program keeps its default.
    precision: str | None = None
    # On a GPU: how many times as fast as PyTorch at its defaults tutti aims to be.
    target: float | None = None

    def recipe(self, device: str = "cpu") -> Table:
        shards = self.gpu_shards if device == "cuda" else self.cores
        train: Table = {"batch_size": self.batch, "shards": shards}
        if self.precision:
            train["precision"] = self.precision
        return {**self.tables, "optimizer": {"lr": 3e-4}, "train": train}


def audio(seconds: float, model: Table | None = None) -> Table:
    return {
        "task": "enhance",
        "data": {"sample_rate": 16000, "segment_seconds": seconds},
        "loss": {"l1": {}, "stft": {}},
        **({"model": model} if model else {}),
    }


def against(tables: Table, discriminators: Table) -> Table:
    return tables | {"loss": tables["loss"] | {"adversarial": discriminators}}


SMALL = {"type": "demucs", "hidden": 16, "depth": 4, "resample": 1}
FULL = {"type": "demucs", "hidden": 48}
# As in recipes/mask.toml.
MASK = audio(1.5, {"type": "mask"}) | {
    "loss": {
        "stft": {
            "fft_sizes": [512],
            "hop_sizes": [256],
            "win_lengths": [512],
            "convergence": 0,
            "log_magnitude": 0,
            "compressed_magnitude": 0.7,
            "compressed_complex": 0.3,
        }
    }
}
GTCRN = audio(2.0, {"type": "gtcrn"}) | {"loss": MASK["loss"]}
FAST = GTCRN | {"model": {"type": "fastenhancer", "size": "b"}}
MPSENET = GTCRN | {"model": {"type": "mpsenet"}}
# As in recipes/adversarial.toml.
NARROW = against(
    audio(1.0, SMALL), {"period_channels": [16, 32, 64, 128], "spectrogram_channels": 16}
)
WIDE = against(audio(1.0, SMALL), {})
UNET = {
    "task": "segment",
    "data": {"size": [256, 256], "channels": 3},
    "model": {"type": "unet"},
    "loss": {"bce": {}, "dice": {}},
}
RESNET = {
    "task": "classify",
    "data": {"size": [270, 270], "channels": 1, "classes": 3},
    "model": {"type": "resnet", "depth": 50},
    "loss": {"cross_entropy": {}},
}
LOSS = Case("L1 + STFT loss, 16 x 4 s", 16, audio(4.0), steps=10, cores=1, target=3)
CASES = {
    "cpu": {
        "loss": LOSS,
        "small": Case("Demucs hidden 16, 16 x 1 s", 16, audio(1.0, SMALL), steps=40),
        "full": Case("Demucs hidden 48, 8 x 2 s", 8, audio(2.0, FULL)),
        "gtcrn": Case("GTCRN, 8 x 2 s", 8, GTCRN, steps=15),
        "fastenhancer": Case("FastEnhancer-B, 8 x 2 s", 8, FAST, steps=10),
        "mpsenet": Case("MP-SENet, 2 x 2 s", 2, MPSENET, steps=2),
        "adversarial": Case("Adversarial, narrow discriminators, 8 x 1 s", 8, NARROW),
        "wide": Case("Adversarial, default discriminators, 4 x 1 s", 4, WIDE, steps=3),
        "unet": Case("U-Net, 4 x 256 x 256 x 3", 4, UNET, steps=10),
        "resnet": Case("ResNet-50, 8 x 270 x 270 x 1", 8, RESNET),
    },
    "cuda": {
        "loss": LOSS,
        "full": Case("Demucs hidden 48, 16 x 4 s", 16, audio(4.0, FULL), target=1.2),
        "shards": Case("Demucs hidden 48 in four shards", 16, audio(4.0, FULL), gpu_shards=4),
        "fp32": Case("Demucs hidden 48 without TF32", 16, audio(4.0, FULL), precision="fp32"),
        "mask": Case("mask, 16 x 1.5 s", 16, MASK, steps=40, target=1.2),
        "gtcrn": Case("GTCRN, 16 x 2 s", 16, GTCRN, steps=20, target=3),
        "fastenhancer": Case("FastEnhancer-B, 64 x 2 s", 64, FAST, steps=20, target=3),
        "mpsenet": Case("MP-SENet, 4 x 2 s", 4, MPSENET, target=1),
        "adversarial": Case("Adversarial, default discriminators, 16 x 1 s", 16, WIDE, target=1),
        "unet": Case("U-Net, 16 x 256 x 256 x 3", 16, UNET, target=1),
        "resnet": Case("ResNet-50, 32 x 270 x 270 x 1", 32, RESNET, target=1),
    },
}
