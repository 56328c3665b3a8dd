"""Imports timm's pretrained ResNet-50 into tutti, and compares their logits on photographs."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy
import timm
import torch
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps

from recipes import DEFAULT_TUTTI, to_toml

MODEL = "resnet50.a1_in1k"
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    args = parser.parse_args()

    weights = hf_hub_download(f"timm/{MODEL}", "model.safetensors")
    twin = timm.create_model(MODEL, checkpoint_path=weights).eval()
    data = {"size": [224, 224], "mean": MEAN, "std": STD, "classes": 1000}
    with tempfile.TemporaryDirectory() as name:
        recipe, model, png = (Path(name) / each for each in ("recipe.toml", "model", "input.png"))
        recipe.write_text(to_toml({"task": "classify", "data": data, "model": {"type": "resnet"}}))
        subprocess.run([args.tutti, "import", recipe, weights, "--out", model], check=True)
        for photo in args.photos:
            image = ImageOps.exif_transpose(Image.open(photo)).convert("RGB").resize((224, 224))
            image.save(png)
            command = [args.tutti, "predict", model, png, "--json"]
            printed = subprocess.run(command, check=True, capture_output=True).stdout
            ours = torch.tensor(json.loads(printed)["predictions"][0]["logits"])
            pixels = torch.tensor((numpy.asarray(image) / 255 - MEAN) / STD).float()
            theirs = twin(pixels.permute(2, 0, 1)[None])[0]
            gap = (ours - theirs).abs().max()
            print(f"{photo.name}: class {ours.argmax()} and {theirs.argmax()}, within {gap:.1e}")


if __name__ == "__main__":
    main()
