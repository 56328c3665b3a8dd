"""Measures what each augmentation of a recipe is worth, in a two-level factorial experiment.

Each run has about half of the augmentations, by the rows of a Hadamard matrix. So an augmentation
is on in half of the runs, which hold every other one as often as the rest do. Its worth is the mean
score with it, less the mean without. The matrix's spare columns change nothing: they show how much
of a figure is chance, or the work of two augmentations together."""

import argparse
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import TypeAlias

import numpy as np
import soundfile
from pesq import pesq
from scipy import linalg, signal

from markdown_table import print_head, print_row
from recipes import DEFAULT_TUTTI, inline

RATE = 16000
Signal: TypeAlias = np.ndarray
Pair = tuple[Signal, Signal]  # what is wanted, and the input


def decibels(x: Signal) -> float:
    return float(10 * np.log10(np.mean(x**2) + 1e-12))


def si_sdr(clean: Signal, estimate: Signal) -> float:
    target = clean * (clean @ estimate) / (clean @ clean)
    return decibels(target) - decibels(estimate - target)


def conditions(clean: Signal, noisy: Signal, room: Signal, seed: int) -> dict[str, Pair]:
    """One pair under each condition, made without tutti's own augmentations."""
    rng, noise = np.random.default_rng(seed), noisy - clean

    def at_10_db(added: Signal) -> Pair:
        return clean, clean + added * 10 ** ((decibels(clean) - decibels(added) - 10) / 20)

    mains = signal.sawtooth(2 * np.pi * rng.choice([50, 60]) * np.arange(len(clean)) / RATE)
    crackle = rng.normal(size=len(clean)) * (rng.random(len(clean)) < 5 / RATE)
    phone = signal.butter(8, [300, 3400], "bandpass", fs=RATE, output="sos")
    peak = int(np.abs(room).argmax())
    wet, early = (
        signal.fftconvolve(clean, response)[peak : peak + len(clean)]
        for response in (room, room[: peak + RATE // 10])
    )
    scale = np.std(clean) / np.std(wet)
    return {
        "Mixtures": (clean, noisy),
        "Hum": at_10_db(mains),
        "Clicks": at_10_db(crackle),
        "Phone band": (signal.sosfilt(phone, clean), signal.sosfilt(phone, noisy)),
        "Rooms": (early * scale, wet * scale + noise),
        "Speech alone": (clean, clean),
        "Noise alone": (noise, noise),
    }


def score(sets: list[dict[str, Pair]], folder: Path) -> dict[str, float]:
    """SI-SDR, but for noise alone the decibels by which it falls."""

    def read(name: str, i: int) -> Signal:
        return np.asarray(soundfile.read(folder / f"{name}-{i}.wav")[0])

    scores = {
        "PESQ": [
            pesq(RATE, each["Mixtures"][0], read("Mixtures", i), "wb")
            for i, each in enumerate(sets)
        ]
    }
    for name in sets[0]:
        pairs = [(each[name][0], read(name, i)) for i, each in enumerate(sets)]
        alone = name == "Noise alone"
        scores[name] = [decibels(x) - decibels(y) if alone else si_sdr(x, y) for x, y in pairs]
    return {name: float(np.mean(each)) for name, each in scores.items()}


def write_inputs(pairs: Path, rooms: Path, folder: Path) -> list[dict[str, Pair]]:
    responses = [soundfile.read(file)[0] for file in sorted(rooms.iterdir())]
    sets = []
    for i, file in enumerate(sorted((pairs / "clean").iterdir())):
        clean, noisy = (soundfile.read(pairs / side / file.name)[0] for side in ("clean", "noisy"))
        sets.append(conditions(clean, noisy, responses[i % len(responses)], i))
        for name, (_, given) in sets[-1].items():
            soundfile.write(folder / f"{name}-{i}.wav", given, RATE, "FLOAT")
    return sets


def print_effects(names: list[str], design: Signal, runs: list[dict[str, float]]) -> None:
    scores = np.array([list(run.values()) for run in runs])
    print_head("Augmentation", *runs[0])
    print_row("mean of all runs", *(f"{each:.2f}" for each in scores.mean(0)))
    for i, column in enumerate(design.T):
        effects = scores[column].mean(0) - scores[~column].mean(0)
        print_row(names[i] if i < len(names) else "spare", *(f"{each:+.2f}" for each in effects))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("pairs", type=Path, help="a folder with clean/ and noisy/, at 16 kHz")
    parser.add_argument("rooms", type=Path, help="a folder of measured responses, at 16 kHz")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    args = parser.parse_args()
    augment = tomllib.loads(args.recipe.read_text())["data"]["train"]["augment"]
    design = linalg.hadamard(1 << len(augment).bit_length())[:, 1:] > 0

    def tutti(*words: str | Path) -> None:
        done = subprocess.run([args.tutti, *words], capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(done.stderr)

    runs = []
    with tempfile.TemporaryDirectory() as inputs:
        sets = write_inputs(args.pairs, args.rooms, Path(inputs))
        for row in design:
            chosen = [each for each, on in zip(augment, row, strict=False) if on]
            changes = [*args.set, f"data.train.augment={inline(chosen)}"]
            with tempfile.TemporaryDirectory() as name:
                run, out = Path(name) / "run", Path(name) / "out"
                tutti("train", args.recipe, "--out", run, *(f"--set={each}" for each in changes))
                tutti("enhance", run / "last.safetensors", inputs, "--out", out)
                runs.append(score(sets, out))
            print(len(runs), runs[-1], flush=True)
    names = [" of ".join(each[key] for key in ("type", "of") if key in each) for each in augment]
    print_effects(names, design, runs)


if __name__ == "__main__":
    main()
