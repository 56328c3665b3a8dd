"""Times the start of training on large corpora and long files, and refusals past the limits."""

import argparse
import io
import shutil
import struct
import tempfile
import zlib
from pathlib import Path

import numpy
import soundfile
from PIL import Image

from recipes import DEFAULT_TUTTI
from usage import Usage, measure

RATE = 8000
AUDIO = """task = "enhance"
data.sample_rate = 8000
data.segment_seconds = 0.25
data.train = { clean = "data", noise = "builtin:pink" }
model = { type = "mask", hidden = 8 }
loss.l1 = {}
train = { batch_size = 4, steps = 100 }
"""
IMAGES = """task = "classify"
data = { size = 16, train.images = "data" }
model = { type = "cnn", filters = [4], dense = [4] }
loss.cross_entropy = {}
train = { batch_size = 4, steps = 100 }
"""


def first_step(tutti: Path, folder: Path) -> Usage:
    """Into a new run folder, so that only the index can help."""
    shutil.rmtree(folder / "runs", ignore_errors=True)
    usage = measure([tutti, "train", "r.toml", "--stop-after", "1", "--device", "cpu"], folder)
    if usage.status != 75:
        raise SystemExit(usage.errors)
    return usage


def noise(seconds: float) -> numpy.ndarray:
    return numpy.random.default_rng(1).uniform(-0.1, 0.1, round(RATE * seconds))


def many_files(tutti: Path, folder: Path, kind: str, count: int) -> None:
    content = io.BytesIO()
    if kind == "flac":
        soundfile.write(content, noise(1), RATE, format="FLAC")
    else:
        Image.effect_noise((64, 64), 30).convert("RGB").save(content, "JPEG")
    for number in range(count):
        path = folder / "data" / str(number % 100) / f"{number}.{kind}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.getvalue())
    (folder / "r.toml").write_text(AUDIO if kind == "flac" else IMAGES)
    cold, warm = first_step(tutti, folder), first_step(tutti, folder)
    print(
        f"{count:>7} {kind:<5} first start {cold.seconds:5.1f} s, {cold.peak_mib:4.0f} MiB; "
        f"from the index {warm.seconds:5.2f} s, {warm.peak_mib:4.0f} MiB"
    )


def manifest(tutti: Path, folder: Path, kind: str, rows: int) -> None:
    """Each row is a segment of its own, in one of a hundred recordings."""
    (folder / "data").mkdir()
    for number in range(100):
        soundfile.write(folder / "data" / f"{number}.wav", noise(11), RATE)
    head, row = {
        "csv": ("ID,wav,start,stop\n", "u{0},data/{1}.wav,{2:.3f},{3:.3f}\n"),
        "jsonl": ("", '{{"audio_filepath": "data/{1}.wav", "offset": {2:.3f}, "duration": 0.5}}\n'),
        "scp": ("", "u{0} data/{1}.wav\n"),
    }[kind]
    starts = ((i, i // 100 % 10_000 / 1000) for i in range(rows))
    text = "".join(row.format(i, i % 100, start, start + 0.5) for i, start in starts)
    (folder / f"list.{kind}").write_text(head + text)
    (folder / "r.toml").write_text(AUDIO.replace('"data"', f'"list.{kind}"'))
    usage = first_step(tutti, folder)
    print(f"{rows:>7} rows of {kind:<5} {usage.seconds:5.1f} s, {usage.peak_mib:4.0f} MiB")


def long_recording(tutti: Path, folder: Path, kind: str, hours: int) -> None:
    path = folder / "data" / f"long.{kind}"
    path.parent.mkdir()
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for _ in range(60 * hours):
            file.write(noise(60))
    (folder / "r.toml").write_text(AUDIO)
    first_step(tutti, folder)
    warm = first_step(tutti, folder)
    print(
        f"{hours} hours of {kind:<5}{path.stat().st_size / 2**20:4.0f} MiB: the first step reads "
        f"{warm.read_mib:.1f} MiB, and ends after {warm.seconds:.2f} s with {warm.peak_mib:.0f} MiB"
    )


def png_header(side: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT") + chunk(b"IEND")


def limits(tutti: Path, folder: Path) -> None:
    channels = io.BytesIO()
    soundfile.write(channels, numpy.zeros((10, 1000)), RATE, format="WAV")
    values = b"[" * 16_000_000
    cases: dict[str, dict[str, bytes]] = {
        "image pixels": {"r.toml": IMAGES.encode(), "data/a/a.png": png_header(100_000)},
        "channels": {"r.toml": AUDIO.encode(), "data/a.wav": channels.getvalue()},
        "FFT size": {"r.toml": (AUDIO + "loss.stft.fft_sizes = [1e9]").encode()},
        "recipe size": {"r.toml": b"#" * 100_000_000},
        "parts of a key": {"r.toml": b"a." * 500_000 + b"a = 1"},
        "extends depth": {"r.toml": b'extends = "r.toml"'},
        "model header size": {"model": struct.pack("<Q", 100_000_000) + b" " * 100_000_000},
        "model header values": {"model": struct.pack("<Q", len(values)) + values},
    }
    for name, files in cases.items():
        for relative, content in files.items():
            (folder / name / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / name / relative).write_bytes(content)
        command = ["predict", "model", "a.png"] if "model" in files else ["train", "r.toml"]
        usage = measure([tutti, *command, "--device", "cpu"], folder / name)
        print(f"{name:<20} exit {usage.status}, {usage.seconds:.2f} s, {usage.peak_mib:3.0f} MiB")
        print(f"    {usage.errors.splitlines()[-1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--long", nargs="*", default=["wav", "flac", "mp3", "ogg"])
    parser.add_argument("--hours", type=int, default=10)
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    args = parser.parse_args()
    tutti = args.tutti.resolve()

    with tempfile.TemporaryDirectory() as name:
        limits(tutti, Path(name))
    for kind in ("flac", "jpg"):
        for count in args.files:
            with tempfile.TemporaryDirectory() as name:
                many_files(tutti, Path(name), kind, count)
    for kind in ("csv", "jsonl", "scp"):
        for rows in args.rows:
            with tempfile.TemporaryDirectory() as name:
                manifest(tutti, Path(name), kind, rows)
    for kind in args.long:
        with tempfile.TemporaryDirectory() as name:
            long_recording(tutti, Path(name), kind, args.hours)


if __name__ == "__main__":
    main()
