"""Turns a PyTorch state dict into a model file."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core


def _floats_of(name: str, tensor: Any) -> NDArray[np.float32]:
    if hasattr(tensor, "detach"):
        tensor = tensor.detach().cpu().float().numpy()
    if not isinstance(tensor, np.ndarray):
        raise TypeError(
            f"{name!r} is of the type {type(tensor).__name__}, not a tensor; of a whole "
            "checkpoint, give the entry that holds the state dict"
        )
    return np.array(tensor, dtype=np.float32, order="C")


def save_model(
    state_dict: Mapping[str, Any],
    recipe: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> None:
    """Writes the model file that `tutti import` would.

    `recipe` is a TOML file with the weights' [model] and data.sample_rate. A file at `path` that
    is not an earlier import is replaced only with `overwrite`.
    """
    if not isinstance(state_dict, Mapping):
        raise TypeError(f"state_dict is a {type(state_dict).__name__}; give model.state_dict()")
    tensors = {str(name): _floats_of(name, tensor) for name, tensor in state_dict.items()}
    if not tensors:
        raise ValueError("state_dict is empty")
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder) / "weights"
        _core.write_weights(tensors, weights)
        try:
            _core.import_weights(Path(recipe), weights, Path(path), overwrite)
        except ValueError as error:
            message = str(error).replace(str(weights), "the state dict")
            raise ValueError(message.replace("--overwrite", "overwrite=True")) from None
