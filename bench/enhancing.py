"""Measures the memory that long files need, and the speed of `enhance` on one core."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from markdown_table import print_head, print_row
from recipes import DEFAULT_TUTTI, to_toml
from versus_pytorch import TUNED_MALLOC

MODELS: dict[str, dict[str, Any]] = {
    # Normalised as their PyTorch twins are.
    "mask": {"type": "mask", "normalize": False},
    "demucs": {"type": "demucs", "hidden": 48, "normalize": True},
    "non-causal": {"type": "demucs", "hidden": 48, "causal": False},
    "cleanunet": {"type": "cleanunet"},
}


@dataclass(frozen=True)
class Result:
    printed: dict[str, Any]
    seconds: float
    peak_megabytes: float


def run(*words: object) -> Result:
    """On one core."""
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen([*pin, *map(str, words)], stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if status != 0:
            sys.exit(err.read())
        return Result(json.load(out), seconds, usage.ru_maxrss * 1024 / 1e6)


def write_pair(folder: Path, seconds: int, rate: int, channels: int, subtype: str) -> Path:
    """Noise that swells three times a second, alone and in steady noise."""
    paths = [folder / side / "a.wav" for side in ("clean", "noisy")]
    for path in paths:
        path.parent.mkdir(parents=True)
    random = np.random.default_rng(0)
    swell = np.sin(3 * np.pi * np.arange(rate) / rate)[:, None] ** 2
    with (
        soundfile.SoundFile(paths[0], "w", rate, channels, subtype) as clean,
        soundfile.SoundFile(paths[1], "w", rate, channels, subtype) as noisy,
    ):
        for _ in range(seconds):
            speech = swell * random.uniform(-0.3, 0.3, (rate, channels))
            clean.write(speech)
            noisy.write(speech + random.uniform(-0.1, 0.1, (rate, channels)))
    return folder


def make_run(tutti: Path, name: str, folder: Path) -> Path:
    """One step of training: the weights do not change the time or the memory."""
    pair = write_pair(folder / f"{name}-data", 1, 16000, 1, "FLOAT")
    split = {side: str(pair / side) for side in ("clean", "noisy")}
    recipe = {
        "task": "enhance",
        "data": {"sample_rate": 16000, "segment_seconds": 0.25, "train": split},
        "model": MODELS[name],
        "loss": {"l1": {}, "stft": {}},
        "train": {"batch_size": 1, "steps": 1},
    }
    (folder / f"{name}.toml").write_text(to_toml(recipe))
    run(tutti, "train", folder / f"{name}.toml", "--out", folder / name, "--device=cpu", "--json")
    return folder / name


def measure_memory(args: argparse.Namespace, runs: dict[str, Path], folder: Path) -> None:
    lengths = (2, args.minutes)
    pairs = [
        write_pair(folder / f"pair{i}", 60 * minutes, 48000, 2, "PCM_16")
        for i, minutes in enumerate(lengths)
    ]

    def row(title: str, *words: object) -> None:
        commands = [[str(word).replace("PAIR", str(pair)) for word in words] for pair in pairs]
        results = [run(args.tutti, *command, "--device=cpu", "--json") for command in commands]
        print_row(title, *(f"{result.peak_megabytes:.0f}" for result in results))

    print_head("48 kHz stereo", *(f"Peak MB, {minutes} min" for minutes in lengths))
    out = folder / "out.wav"
    row("`score`", "score", "PAIR/clean", "PAIR/noisy")
    row("`score --gradient`", "score", "PAIR/clean", "PAIR/noisy", "--gradient", out)
    test = ["--set=data.test.clean=PAIR/clean", "--set=data.test.noisy=PAIR/noisy"]
    for name, model in runs.items():
        row(f"`enhance`, {name}", "enhance", model, "PAIR/noisy/a.wav", "--out", out)
        row(f"`evaluate`, {name}", "evaluate", model, *test, "--save-audio", folder / "saved")


def measure_streams(args: argparse.Namespace, runs: dict[str, Path], folder: Path) -> None:
    inputs = {
        rate: write_pair(folder / f"live{rate}", 20, rate, 1, "PCM_16") / "noisy" / "a.wav"
        for rate in (16000, 48000)
    }
    print_head("Model", "Input, kHz", "`--block-ms`", "Latency, ms", "Real-time factor")
    for name in (name for name in runs if name in ("mask", "demucs")):
        for rate, block in ((16000, 16), (16000, 32), (48000, 16)):
            words = ["enhance", runs[name], inputs[rate], "--out", folder / "out.wav", "--stream"]
            words += [f"--block-ms={block}", "--device=cpu", "--json"]
            turns = [run(args.tutti, *words).printed for _ in range(args.rounds)]
            factor = statistics.median(turn["real_time_factor"] for turn in turns)
            print_row(name, rate // 1000, block, f"{turns[0]['latency_ms']:.1f}", f"{factor:.3f}")


def measure_offline(args: argparse.Namespace, runs: dict[str, Path], folder: Path) -> None:
    twin = ["env", *(f"{key}={value}" for key, value in TUNED_MALLOC.items()), sys.executable]
    twin.append(str(Path(__file__).with_name("enhance_in_pytorch.py")))
    ours, theirs = folder / "ours.wav", folder / "theirs.wav"
    print_head("Model", "Audio, s", "tutti, s", "PyTorch, s", "Ratio", "Largest difference")
    for seconds in (10, 60):
        noisy = write_pair(folder / f"whole{seconds}", seconds, 16000, 1, "FLOAT") / "noisy/a.wav"
        for name in (name for name in runs if name in ("mask", "demucs")):
            weights = runs[name] / "last.safetensors"
            words = ["enhance", weights, noisy, "--out", ours, "--device=cpu", "--json"]
            turns = [
                (
                    run(args.tutti, *words).seconds,
                    run(*twin, json.dumps(MODELS[name]), weights, noisy, theirs).printed["seconds"],
                )
                for _ in range(args.rounds)
            ]
            own, rival = (statistics.median(times) for times in zip(*turns, strict=True))
            gap = np.abs(soundfile.read(ours)[0] - soundfile.read(theirs)[0]).max()
            cells = [f"{own:.3f}", f"{rival:.3f}", f"{rival / own:.2f}", f"{gap:.0e}"]
            print_row(name, seconds, *cells)


def main() -> None:
    measures = {"memory": measure_memory, "stream": measure_streams, "offline": measure_offline}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="+", choices=list(measures))
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=["mask", "demucs"])
    parser.add_argument("--minutes", type=int, default=120, help="of the long file")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each timing")
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = {name: make_run(args.tutti, name, Path(folder)) for name in args.models}
        for measure in dict.fromkeys(args.measures):
            measures[measure](args, runs, Path(folder))


if __name__ == "__main__":
    main()
