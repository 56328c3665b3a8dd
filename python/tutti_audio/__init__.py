"""Cleans speech with tutti's models. `tutti_audio.torch` has the STFT loss for PyTorch."""

from . import _core
from ._enhancer import Enhancer, Stream
from ._model_file import save_model

__all__ = ["Enhancer", "Stream", "save_model"]
__version__ = _core.version()
