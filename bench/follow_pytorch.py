"""Trains on real pairs with tutti on three replicas and with PyTorch on one device, from the same
weights, and prints both losses for each step. Every batch holds the starts of seven files."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import soundfile
import torch
from safetensors.torch import load_file, save_file

from recipes import DEFAULT_TUTTI, to_toml
from torch_adversarial import Discriminators, make_adversarial_step
from torch_templates import TEMPLATE_TWINS, template
from torch_twin import Demucs, make_loss, make_optimizer, make_step, own_name

RATE = 16000
FILES = 7


def crop(source: Path, target: Path, frames: int) -> torch.Tensor:
    target.mkdir()
    crops = []
    for index, path in enumerate(sorted(source.iterdir())[:FILES]):
        samples, _ = soundfile.read(path, frames=frames, dtype="float32", fill_value=0)
        soundfile.write(target / f"{index}.wav", samples, RATE, subtype="FLOAT")
        crops.append(torch.from_numpy(samples))
    return torch.stack(crops).unsqueeze(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="holds clean/ and noisy/, mono at 16 kHz")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=1.0, help="of each file")
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    parser.add_argument("--template", choices=TEMPLATE_TWINS, help="its model in place of Demucs")
    parser.add_argument("--adversarial", action="store_true", help="with that template's loss too")
    args = parser.parse_args()

    recipe: dict[str, Any] = {
        "task": "enhance",
        "data": {"sample_rate": RATE, "segment_seconds": args.seconds},
        "model": {"type": "demucs", "hidden": 16, "depth": 4, "weights": "start.safetensors"},
        "loss": {"l1": {}, "stft": {}},
        "optimizer": {"lr": 3e-4},
        "train": {"batch_size": FILES, "steps": args.steps, "log_every": 1},
    }
    recipe["data"]["train"] = {"clean": "clean", "noisy": "noisy"}
    torch.manual_seed(0)
    if args.template:
        recipe["model"] = template(args.template)["model"] | {"weights": "start.safetensors"}
    if args.adversarial:
        recipe["loss"]["adversarial"] = template("adversarial")["loss"]["adversarial"] | {
            "after": 0
        }
    judges = Discriminators(recipe["loss"]["adversarial"]) if args.adversarial else None
    model = TEMPLATE_TWINS.get(args.template, Demucs)(recipe["model"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        frames = round(RATE * args.seconds)
        noisy, clean = (crop(args.pairs / x, folder / x, frames) for x in ("noisy", "clean"))
        save_file(model.state_dict(), folder / "start.safetensors")
        (folder / "recipe.toml").write_text(to_toml(recipe))
        if judges is not None:
            judges.start_as_in(args.tutti, folder / "recipe.toml")
        train = [args.tutti, "train", folder / "recipe.toml", "--out", folder / "run"]
        subprocess.run([*train, "--replicas", "3"], check=True, capture_output=True)
        rows = (folder / "run" / "metrics.jsonl").read_text().splitlines()
        trained = load_file(folder / "run" / "last.safetensors")

    loss = make_loss({"l1": {}, "stft": {}})
    if judges is not None:
        both = make_adversarial_step(model, loss, judges, recipe)
        twin = [both(noisy, clean) for _ in rows]
    else:
        step = make_step(model, loss, make_optimizer(model, recipe["optimizer"]), None)
        twin = [{"loss": step(noisy, clean)} for _ in rows]
    for name in ["loss", "adversarial.discriminator"] if args.adversarial else ["loss"]:
        print(f"step  tutti       PyTorch     relative difference in {name}")
        for row, terms in zip(map(json.loads, rows), twin, strict=True):
            ours, theirs = row[f"train.{name}"], terms[name].item()
            print(f"{row['step']:4}  {ours:.8f}  {theirs:.8f}  {abs(ours / theirs - 1):.1e}")
    gaps = torch.cat([(trained[own_name(k)] - w).flatten() for k, w in model.named_parameters()])
    print(f"mean difference of the final weights: {gaps.abs().mean():.1e}")


if __name__ == "__main__":
    main()
