import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def build():
    return Path(os.environ["TUTTI_BUILD"])


@pytest.fixture
def tutti(build, tmp_path):
    """Runs the program in the test's folder."""

    def run(*arguments):
        command = [build / "bin/tutti", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run
