"""Trains the cnn, resnet50 and unet templates, unchanged but for their length, on generated
pictures of a disc on noise. It prints the training loss of each epoch."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy
from PIL import Image

from recipes import DEFAULT_TUTTI

# The side, channels, classes and number of pictures, and the epochs.
TEMPLATES = {"cnn": (150, 3, 2, 120, 4), "resnet50": (270, 1, 3, 40, 6), "unet": (256, 3, 1, 26, 4)}


def write_data(folder: Path, side: int, channels: int, classes: int, count: int) -> None:
    random = numpy.random.default_rng(0)
    rows = ["sample_path,label"]
    for index in range(count):
        label = index % classes
        y, x = numpy.indices((side, side)) / side - random.uniform(0.3, 0.7, (2, 1, 1))
        disc = numpy.hypot(x, y) < 0.1 * (1 + label)
        pixels = random.integers(0, 150, (side, side, channels)) + 100 * disc[..., None]
        for kind, picture in (("images", pixels.squeeze()), ("masks", disc)):
            path = folder / kind / str(label) / f"{index}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture.astype(numpy.uint8)).save(path)
        rows.append(f"images/{label}/{index}.png,{label}")
    (folder / "train.csv").write_text("\n".join(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    tutti = parser.parse_args().tutti.resolve()
    for name, (side, channels, classes, count, epochs) in TEMPLATES.items():
        with tempfile.TemporaryDirectory() as folder:
            write_data(Path(folder), side, channels, classes, count)
            length = ["--set", f"train.epochs={epochs}", "--set", "train.log_every=1 epoch"]
            for command in (["init", name], ["train", f"{name}.toml", *length]):
                subprocess.run([tutti, *command], cwd=folder, check=True, capture_output=True)
            log = Path(folder, "runs", name, "metrics.jsonl").read_text().splitlines()
        print(name, *(f"{json.loads(row)['train.loss']:.3f}" for row in log), flush=True)


if __name__ == "__main__":
    main()
