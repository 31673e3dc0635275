import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def command():
    def run(*arguments):
        call = [sys.executable, "-m", "cascadelib", *map(str, arguments)]
        return subprocess.run(call, capture_output=True, text=True, check=False)

    return run
