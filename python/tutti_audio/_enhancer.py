"""Cleans NumPy arrays, whole or block by block."""

import math
import numbers
import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

_MOST_CHANNELS = 256


def _whole_number(name: str, value: float) -> int:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is a {type(value).__name__}, not a number")
    if not (0 < value < 2**31 and value == int(value)):
        raise ValueError(f"{name} cannot be {value}")
    return int(value)


def _copy_of(samples: ArrayLike) -> NDArray[np.float32]:
    array = np.asarray(samples)
    if array.dtype.kind != "f":
        raise TypeError(
            f"samples has the type {array.dtype}; give floats with full scale at 1, "
            "such as 16-bit samples divided by 32768"
        )
    if array.ndim not in (1, 2):
        raise ValueError(
            f"samples has the shape {array.shape}; give (frames,) or (frames, channels)"
        )
    if array.ndim == 2 and array.shape[1] > _MOST_CHANNELS:
        raise ValueError(
            f"samples has the shape {array.shape}, which is {array.shape[1]} channels; "
            "give (frames, channels), as with samples.T"
        )
    return np.array(array, dtype=np.float32, order="C")


def _in_columns(sound: NDArray[np.float32]) -> NDArray[np.float32]:
    return sound[:, None] if sound.ndim == 1 else sound


class Stream:
    """Cleans sound as it arrives. `Enhancer.stream` makes one."""

    def __init__(
        self, model: _core.Model, rate: int, channels: int, max_reduction_db: float
    ) -> None:
        self._channels = _whole_number("channels", channels)
        self._stream = _core.Stream(model, self._channels, _whole_number("rate", rate))
        self._stream.set_max_reduction(float(max_reduction_db))
        self._frame: tuple[int, ...] = () if self._channels == 1 else (self._channels,)

    @property
    def latency(self) -> int:
        """The frames by which the output is late. It starts with so many of silence."""
        return self._stream.latency()

    def push(self, samples: ArrayLike) -> NDArray[np.float32]:
        """Takes a block of any length, and gives one of the same shape."""
        sound = _copy_of(samples)
        if _in_columns(sound).shape[1] != self._channels:
            raise ValueError(
                f"samples has the shape {sound.shape}, but the stream has channels={self._channels}"
            )
        self._stream.push(_in_columns(sound))
        self._frame = sound.shape[1:]
        return sound

    def finish(self) -> NDArray[np.float32]:
        """Ends the input, and gives the last `latency` frames."""
        rest = np.empty((self.latency, *self._frame), np.float32)
        self._stream.finish(_in_columns(rest))
        return rest


class Enhancer:
    """A trained model on the CPU: "builtin:speech", or the path of a model file."""

    def __init__(self, model: str | os.PathLike[str] = "builtin:speech") -> None:
        self._name = Path(model)
        self._model = _core.Model(self._name)

    def __reduce__(self) -> tuple[type["Enhancer"], tuple[Path]]:
        return type(self), (self._name,)

    @property
    def rate(self) -> int:
        """The rate that the model itself works at. Sound may have any."""
        return self._model.rate()

    def __call__(
        self, samples: ArrayLike, rate: int, *, max_reduction_db: float = math.inf
    ) -> NDArray[np.float32]:
        """Cleans floats of the shape (frames,) or (frames, channels), and gives that shape."""
        sound = _copy_of(samples)
        self._model.enhance(
            _in_columns(sound), _whole_number("rate", rate), float(max_reduction_db)
        )
        return sound

    def stream(self, rate: int, channels: int = 1, *, max_reduction_db: float = math.inf) -> Stream:
        """Opens a stream, of which there may be several."""
        return Stream(self._model, rate, channels, max_reduction_db)
