import importlib.metadata
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tutti_audio

PACKAGE = Path(tutti_audio.__file__).parent


def test_it_is_installed_with_its_types_and_without_pytorch():
    assert PACKAGE.is_relative_to(sys.prefix)
    assert importlib.util.find_spec("torch") is None
    assert (PACKAGE / "py.typed").exists() and (PACKAGE / "_core.pyi").exists()
    assert tutti_audio.__version__ == importlib.metadata.version("tutti-audio")


def test_it_holds_its_libraries_and_their_licences_but_not_nvidias():
    everywhere = r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so"
    (core,) = PACKAGE.glob("_core.*.so")
    found = re.findall(r"(\S+) => (\S+)", subprocess.check_output(["ldd", core], text=True))
    outside = [name for name, path in found if not Path(path).resolve().is_relative_to(sys.prefix)]
    assert [name for name in outside if not re.match(everywhere, name)] == []
    files = " ".join(str(file) for file in importlib.metadata.files("tutti-audio"))
    assert re.search(r"libs/libdnnl", files) and re.search(r"licenses/libdnnl", files)
    assert not re.search(r"/lib(fftw|cu|nccl|nv)", files)


def test_its_cuda_module_gets_as_far_as_nvidias_runtime(build, tmp_path):
    if not (build / "stand_in").exists():
        pytest.skip("the build has no CUDA")
    shutil.copy(build / "stand_in/libcuda.so.1", tmp_path)
    program = "from tutti_audio import _core; _core.Loss('', 'cuda:0')"
    path = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    env = os.environ | {"LD_LIBRARY_PATH": path}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert re.search("RuntimeError: .*cudaGetDeviceCount failed", done.stderr)
