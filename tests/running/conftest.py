import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def command():
    def run(*arguments, **options):
        call = [sys.executable, "-m", "cascadelib", *map(str, arguments)]
        return subprocess.run(call, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture(scope="session")
def network_run(command, tmp_path_factory, cases):
    """The result folder of two small cell lines, with a prior and a condition to predict."""
    folder = tmp_path_factory.mktemp("network")
    (folder / "wanted.csv").write_text("stimuli,inhibitors\negf,MEKi\n")
    options = ["--prior", cases / "prior_mixed.sif", "--predict", folder / "wanted.csv"]
    done = command("network", cases / "two_cell_lines.csv", "--out", folder / "out", *options)
    assert done.returncode == 0, done.stderr
    return folder / "out"
