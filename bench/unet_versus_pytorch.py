"""Trains one U-Net recipe with tutti and with PyTorch, and prints the Dice of each on held-out
pictures. A picture holds four Fashion-MNIST photographs, and its mask marks the tops."""

import argparse
import gzip
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy
import torch
from PIL import Image

from recipes import DEFAULT_TUTTI, to_toml
from torch_images import make_loss, make_model

SOURCE = Path("/usr/share/datasets/fashion-mnist")
TOPS = [0, 2, 4, 6]
EPOCHS, BATCH, LR = 8, 16, 3e-3
RECIPE: dict[str, Any] = {
    "task": "segment",
    "data": {"size": [56, 56], "channels": 1},
    "model": {"type": "unet", "filters": [8, 16, 32, 64]},
    "loss": {"bce": {"pos_weight": 2.0}, "dice": {}},
    "optimizer": {"lr": LR},
    "schedule": {"type": "cosine"},
    "train": {"batch_size": BATCH, "epochs": EPOCHS},
}


def write_split(folder: Path, source: str, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    def read(name: str, header: int) -> Any:
        packed = (SOURCE / f"{source}-{name}-ubyte.gz").read_bytes()
        return numpy.frombuffer(gzip.decompress(packed), numpy.uint8, offset=header)

    def tile(items: Any) -> Any:
        return items.reshape(count, 2, 2, 28, 28).transpose(0, 1, 3, 2, 4).reshape(count, 56, 56)

    photos = read("images-idx3", 16).reshape(-1, 28, 28)[: 4 * count]
    is_top = numpy.isin(read("labels-idx1", 8)[: 4 * count], TOPS)
    images, masks = tile(photos), tile((photos > 20) & is_top[:, None, None])
    for kind, pictures in (("images", images), ("masks", masks)):
        (folder / kind).mkdir(parents=True)
        for index, picture in enumerate(pictures):
            Image.fromarray(picture).save(folder / kind / f"{index}.png")
    return torch.tensor(images / 255).float().unsqueeze(1), torch.tensor(masks).long()


def train_twin(train: tuple[torch.Tensor, torch.Tensor], seed: int) -> torch.nn.Module:
    torch.manual_seed(seed)
    images, masks = train
    model, loss = make_model(RECIPE["model"], [1, 56, 56], 1), make_loss(RECIPE["loss"])
    model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), LR)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS * len(images) // BATCH)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH):
            optimizer.zero_grad()
            loss(model(images[batch]), masks[batch]).backward()
            optimizer.step()
            schedule.step()
    return model.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train = write_split(folder / "train", "train", 1024)
        images, masks = write_split(folder / "valid", "t10k", 512)
        for split in ("train", "valid"):
            RECIPE["data"][split] = {"images": f"{split}/images", "masks": f"{split}/masks"}
        (folder / "unet.toml").write_text(to_toml({"seed": args.seed} | RECIPE))
        command = [args.tutti, "train", folder / "unet.toml", "--out", folder / "run", "--json"]
        result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    print(f"tutti    Dice {result['valid.dice']:.4f}", flush=True)

    model = train_twin(train, args.seed)
    with torch.no_grad():
        found = torch.cat([model(part)[:, 0] > 0 for part in images.split(64)])
    print(f"PyTorch  Dice {2 * (found * masks).sum() / (found.sum() + masks.sum()):.4f}")


if __name__ == "__main__":
    main()
