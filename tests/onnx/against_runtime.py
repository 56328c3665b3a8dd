"""Exports tiny models, and compares what ONNX Runtime makes of them with tutti's own output.

usage: against_runtime.py BIN_FOLDER [NAME...]
"""

import random
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from safetensors.numpy import load_file

TOLERANCE = 1e-4
LENGTHS = ["1", "2", "63", "64", "257", "2500"]


def run_whole(session: Any, x: Any) -> Any:
    return session.run(None, {"input": x})[0]


def run_streamed(session: Any, x: Any, draw: random.Random) -> Any:
    """In pieces of random sizes, and without telling the length ahead of time."""
    facts = session.get_modelmeta().custom_metadata_map
    block, delay, length = int(facts["block"]), int(facts["delay"]), x.shape[2]
    state = np.zeros((len(x), session.get_inputs()[1].shape[1]), np.float32)
    x = np.pad(x, [(0, 0), (0, 0), (0, delay + 4 * block)])
    pieces, position = [], 0
    while position < length + delay:
        end = position + draw.randint(1, 4) * block
        counts = {"position": np.array([position]), "length": np.array([min(end, length)])}
        piece, state = session.run(None, {"input": x[:, :, position:end], "state": state, **counts})
        pieces.append(piece)
        position = end
    before, y, after = np.split(np.concatenate(pieces, axis=2), [delay, delay + length], axis=2)
    assert not before.any() and not after.any(), "the output is not silent outside the signal"
    return y


def export(programs: Path, folder: Path, *flags: str) -> Any:
    path = folder / "model.onnx"
    words = ["export", str(folder / "model.safetensors"), "--onnx", str(path), *flags]
    done = subprocess.run([programs / "tutti", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def difference(got: Any, wanted: Any) -> float:
    assert got.shape == wanted.shape, f"the shape is {got.shape}, not {wanted.shape}"
    assert np.isfinite(got).all()
    return float(np.abs(got - wanted).max())


def largest_difference(programs: Path, folder: Path, model: dict[str, Any]) -> float:
    (folder / "recipe.toml").write_text(model["recipe"])
    reference = programs / "tutti_onnx_reference"
    subprocess.run([reference, folder / "recipe.toml", folder, *LENGTHS], check=True)
    cases = load_file(folder / "cases.safetensors")
    whole = export(programs, folder)
    live = export(programs, folder, "--stream") if model.get("streams") else None
    draw = random.Random(0)
    found = []
    for name in sorted(name for name in cases if name.startswith("input")):
        x, wanted = cases[name], cases[name.replace("input", "output")]
        assert np.ptp(wanted) > 10 * TOLERANCE or name in ("input.1", "input.2"), "it is too flat"
        for batch in (1, 3):
            found.append(difference(run_whole(whole, x[:batch]), wanted[:batch]))
            if live:
                streamed = cases[name.replace("input", "streamed")][:batch]
                found.append(difference(run_streamed(live, x[:batch], draw), streamed))
    return max(found)


def main() -> None:
    models = tomllib.loads(Path(__file__).with_name("models.toml").read_text())
    failed = []
    for name in sys.argv[2:] or models:
        with tempfile.TemporaryDirectory() as folder:
            found = largest_difference(Path(sys.argv[1]), Path(folder), models[name])
        print(f"{name:24} {found:.1e}", flush=True)
        if found > TOLERANCE:
            failed.append(name)
    if failed:
        sys.exit(f"ONNX Runtime differs by more than {TOLERANCE}: {', '.join(failed)}")


if __name__ == "__main__":
    main()
