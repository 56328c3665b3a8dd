"""Cleans a mono file with a model's PyTorch twin, and prints the seconds that it took."""

import argparse
import json
import time

import soundfile
import torch
from safetensors.torch import load_file

from torch_enhancers import Mask
from torch_twin import Demucs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=json.loads, help="the recipe's [model], as JSON")
    parser.add_argument("weights")
    parser.add_argument("input")
    parser.add_argument("output")
    args = parser.parse_args()
    torch.set_num_threads(1)
    model = Mask(args.table) if args.table["type"] == "mask" else Demucs(args.table)

    # Python's start, the imports and the drawing of weights are not held against it.
    start = time.perf_counter()
    model.load_state_dict(load_file(args.weights))
    noisy, rate = soundfile.read(args.input, dtype="float32")
    with torch.inference_mode():
        cleaned = model(torch.from_numpy(noisy)[None, None])
    soundfile.write(args.output, cleaned[0, 0].numpy(), rate, "FLOAT")
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
