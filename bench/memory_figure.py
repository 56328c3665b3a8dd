"""Sets the memory that `tutti check` states beside the peak of a short run, for each shipped recipe
on generated data. It also validates on files of more and more length, and of more channels."""

import argparse
import json
import subprocess
import tempfile
import wave
from pathlib import Path

import numpy

from full_size_recipes import TEMPLATES, write_data
from markdown_table import print_head, print_row
from recipes import DEFAULT_TUTTI
from usage import Usage, measure

AUDIO = [
    "quickstart",
    "ablation",
    "mask",
    "denoiser",
    "fine-tune",
    "crn",
    "conv-tasnet",
    "gtcrn",
    "fastenhancer",
    "mixing",
    "voicebank",
]
SHORT = ["--set", "train.steps=3"]


def write_noise(path: Path, seconds: float, channels: int = 1, hiss: int = 0) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    random = numpy.random.default_rng(round(1000 * seconds))
    count = round(seconds * 16000) * channels
    samples = random.integers(-3000, 3000, count) + random.integers(-hiss, hiss + 1, count)
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())


def write_audio(folder: Path) -> None:
    """Under each name that a recipe uses."""
    for number in range(60):
        name = f"p{280 + number % 20}_{number}.wav"
        write_noise(folder / "sounds" / name, 3 + number / 10)
        write_noise(folder / "hissing" / name, 3 + number / 10, hiss=1000)
    for name in ("rooms", "corpus/rir"):
        write_noise(folder / name / "room.wav", 0.3)
    pairs = ["corpus/{}", "mine/{}", "corpus/voicebank/train/{}"]
    pairs += ["voicebank/{}_trainset_28spk_wav", "voicebank/{}_testset_wav"]
    names = [pair.format(side) for pair in pairs for side in ("clean", "noisy")]
    for name in [*names, "speech", "noise", "corpus/speech", "corpus/noise/train"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(folder / ("hissing" if "noisy" in name else "sounds"))


def train(tutti: Path, folder: Path, name: str, flags: list[str]) -> tuple[float, Usage]:
    """The stated MiB, and what the run used."""
    subprocess.run([tutti, "init", name], cwd=folder, capture_output=True, check=False)
    rest = [f"{name}.toml", "--device", "cpu", *flags]
    if "\nepochs" in (folder / f"{name}.toml").read_text():
        rest += ["--unset", "train.epochs"]
    stated = subprocess.run([tutti, "check", "--json", *rest], cwd=folder, capture_output=True)
    if stated.returncode != 0:
        raise SystemExit(stated.stderr.decode())
    out = folder / "runs" / name
    usage = measure([tutti, "train", *rest, "--out", out], folder)
    if usage.status != 0:
        raise SystemExit(usage.errors)
    out.rename(Path(tempfile.mkdtemp(dir=folder), name))
    return json.loads(stated.stdout)["memory_bytes"] / 2**20, usage


def compare_figures(tutti: Path, folder: Path, only: list[str]) -> None:
    cases = [(name, name, SHORT) for name in [*AUDIO, "fashion-mnist", *TEMPLATES]]
    large = ["--set", "train.batch_size=1024", "--set", "train.accumulate=64"]
    cases.append(("batch-1024", "quickstart", [*SHORT, "--set", "train.steps=5", *large]))
    print_head("Recipe", "Stated, MiB", "Peak, MiB", "Ratio")
    for title, name, flags in cases:
        if only and title not in only:
            continue
        place = folder / name if name in TEMPLATES else folder
        if name in TEMPLATES:
            place.mkdir()
            write_data(place, *TEMPLATES[name][:4])
        stated, usage = train(tutti, place, name, flags)
        print_row(title, f"{stated:.0f}", f"{usage.peak_mib:.0f}", f"{stated / usage.peak_mib:.2f}")


def validate_on_large_files(tutti: Path, folder: Path) -> None:
    print_head("Validation file", "Run, s", "Peak, MiB")
    for seconds, channels in ((120, 1), (3600, 1), (2, 64), (2, 256)):
        path = folder / f"{seconds}-{channels}" / "file.wav"
        write_noise(path, seconds, channels)
        valid = f"data.valid={{clean='{path}', noise='builtin:pink'}}"
        flags = [*SHORT, "--unset", "data.valid_fraction", "--set", valid]
        _, usage = train(tutti, folder, "quickstart", flags)
        print_row(f"{seconds} s, {channels} ch", f"{usage.seconds:.1f}", f"{usage.peak_mib:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    parser.add_argument("only", nargs="*", help="rows of the first table, or `files`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_audio(Path(folder))
        compare_figures(arguments.tutti.resolve(), Path(folder), arguments.only)
        if not arguments.only or "files" in arguments.only:
            validate_on_large_files(arguments.tutti.resolve(), Path(folder))


if __name__ == "__main__":
    main()
