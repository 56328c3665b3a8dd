"""Times a live model, one frame at a time on one core: tutti on a model file, and ONNX Runtime on a
streaming file of the same network. That file takes a frame and then its states, and gives both back
in the same order. tutti's time includes its STFT, whether or not the ONNX file has one."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile

from markdown_table import print_head, print_row
from recipes import DEFAULT_TUTTI

RATE, HOP, FRAMES = 16000, 256, 2000


def time_tutti(tutti: Path, model: Path, noisy: Path) -> float:
    flags = ["--out", str(noisy.with_name("clean.wav")), "--stream", "--device", "cpu", "--json"]
    done = subprocess.run([tutti, "enhance", model, noisy, *flags], check=True, capture_output=True)
    return float(json.loads(done.stdout)["real_time_factor"] * HOP / RATE)


def time_onnx_runtime(file: Path) -> float:
    """Its tensors are bound once, so that Python adds next to nothing."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    given = [np.zeros(each.shape, np.float32) for each in session.get_inputs()]
    given[0] += np.random.default_rng(0).uniform(-0.1, 0.1, given[0].shape)
    names = [each.name for each in session.get_inputs()]
    taken = session.run(None, dict(zip(names, given, strict=True)))
    values = [[onnxruntime.OrtValue.ortvalue_from_numpy(x) for x in xs] for xs in (given, taken)]
    bindings = [session.io_binding(), session.io_binding()]
    for binding, before, after in zip(bindings, values, values[::-1], strict=True):
        for name, value in zip(names, [values[0][0], *before[1:]], strict=True):
            binding.bind_ortvalue_input(name, value)
        for output, value in zip(session.get_outputs(), [values[1][0], *after[1:]], strict=True):
            binding.bind_ortvalue_output(output.name, value)
    start = time.perf_counter()
    for frame in range(FRAMES):
        session.run_with_iobinding(bindings[frame % 2])
    return (time.perf_counter() - start) / FRAMES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="MODEL ONNX")
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    print_head("Model", "tutti, µs", f"ONNX Runtime {onnxruntime.__version__}, µs", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        noisy = Path(folder) / "noisy.wav"
        soundfile.write(noisy, np.random.default_rng(0).uniform(-0.1, 0.1, FRAMES * HOP), RATE)
        for model, file in zip(args.files[::2], args.files[1::2], strict=True):
            turns = [
                (time_tutti(args.tutti, model, noisy), time_onnx_runtime(file))
                for _ in range(args.rounds)
            ]
            ours, theirs = (1e6 * statistics.median(each) for each in zip(*turns, strict=True))
            print_row(model.stem, f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.2f}")


if __name__ == "__main__":
    main()
