"""Compares what tutti reads from each WAV, PNG and JPEG below a folder with SciPy and Pillow.

It is meant for SciPy's WAV test files, PngSuite, and photographs in all EXIF orientations.
"""

import argparse
import os
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy
import soundfile
from PIL import Image, ImageOps
from scipy.io import wavfile

from recipes import DEFAULT_TUTTI, to_toml


def first_example(tutti: Path, folder: Path, recipe: dict[str, Any], layers: str) -> Path:
    """The folder in which `tutti check` leaves the examples, as a model would get them."""
    recipe["train"] = {"batch_size": 1, "steps": 1}
    text = f'{to_toml(recipe)}[model]\ntype = "layers"\nlayers = [{layers}]'
    (folder / "r.toml").write_text(text)
    run = subprocess.run(
        [tutti, "check", folder / "r.toml", "--samples", folder / "seen", "--device", "cpu"],
        env={**os.environ, "XDG_CACHE_HOME": str(folder)},
        capture_output=True,
        text=True,
    )
    if run.returncode != 0:
        raise ValueError(run.stderr)
    return folder / "seen"


def expected_audio(path: Path) -> tuple[int, numpy.ndarray]:
    if path.read_bytes()[20:22] == b"\7\0":  # SciPy has no mu-law.
        values, rate = soundfile.read(path, always_2d=True)
        return rate, values
    with warnings.catch_warnings(action="ignore"):
        rate, values = wavfile.read(path)
    values = values.reshape(len(values), -1)
    if values.dtype.kind == "u":
        return rate, values / 128 - 1
    return rate, values / 2.0 ** (8 * values.itemsize - 1) if values.dtype.kind == "i" else values


def audio_gap(tutti: Path, folder: Path, path: Path) -> float:
    rate, wanted = expected_audio(path)
    channels = wanted.shape[1]
    data = {"sample_rate": rate, "segment_seconds": 1, "channel_mode": "joint"}
    data |= {"channels": channels, "train": {"clean": str(path), "noisy": str(path)}}
    layers = f'{{ type = "conv1d", channels = {channels}, kernel = 1 }}'
    recipe = {"task": "enhance", "data": data, "loss": {"l1": {}}}
    seen = first_example(tutti, folder, recipe, layers)
    got = soundfile.read(seen / "1-clean.wav", always_2d=True)[0]
    return float(abs(got - wanted).max()) if got.shape == wanted.shape else numpy.inf


def image_gap(tutti: Path, folder: Path, path: Path) -> float:
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode.startswith("I"):
        wanted = numpy.asarray(image)[..., None] / 257
    else:
        wanted = numpy.asarray(image.convert("RGBA"))[..., :3].astype(float)
    for name in "ab":
        (folder / "data" / name).mkdir(parents=True)
        (folder / "data" / name / path.name).symlink_to(path)
    data = {"size": list(wanted.shape[:2]), "train": {"images": "data"}}
    layers = '{ type = "global_avg_pool" }, { type = "linear", channels = 2 }'
    recipe = {"task": "classify", "data": data, "loss": {"cross_entropy": {}}}
    seen = first_example(tutti, folder, recipe, layers)
    return float(abs(numpy.asarray(Image.open(seen / "1-image.png")) - wanted).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    args = parser.parse_args()

    failures = 0
    # Images are compared in steps of 1/255. Pillow cuts 16-bit colour off, where tutti rounds.
    kinds = [("wav", audio_gap, 1e-7), ("png", image_gap, 1), ("jpg", image_gap, 1)]
    for extension, gap_of, allowed in kinds:
        gaps = []
        for path in sorted(args.folder.resolve().rglob(f"*.{extension}")):
            with tempfile.TemporaryDirectory() as name:
                try:
                    gaps.append(gap_of(args.tutti, Path(name), path))
                    if gaps[-1] > allowed:
                        raise ValueError(f"it differs by {gaps[-1]}")
                except ValueError as error:
                    failures += 1
                    print(f"{path}: {error}")
        print(f"{len(gaps)} {extension} files read; largest difference {max(gaps, default=0):.2g}")
    raise SystemExit(1 if failures else 0)


if __name__ == "__main__":
    main()
