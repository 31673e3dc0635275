"""The runner, as a process, on a copy of the library with small notebooks of its own."""

import os
import shutil
import signal
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from cascadelib import resources

PARAMETERS = (
    "k: float | None = 2.5  # k = 3 is strict\nlabel = 'a=b'\nfile = None\ncell_line = None"
)
FIGURE = """
import pandas as pd
from cascadelib import plots
figure, [ax] = plots.panels()
ax.plot([0, k])
plots.save(figure, "line", pd.DataFrame({"label": label, "y": [0, k]}))
"""


class Checkout:
    def __init__(self, root):
        self.root = root
        shutil.copytree(resources.ROOT / "cascadelib", root / "cascadelib")
        (root / "notebooks").mkdir()

    def add(self, name, code):
        cells = [new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}), new_code_cell(code)]
        nbformat.write(new_notebook(cells=cells), self.root / "notebooks" / f"{name}.ipynb")

    def start(self, *arguments):
        env = os.environ | {"PYTHONPATH": str(self.root), "CASCADELIB_OUTPUT": "unused"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([sys.executable, "-m", *arguments], cwd=self.root, env=env, **pipes)

    def run(self, *arguments, program=("cascadelib", "run")):
        process = self.start(*program, *arguments)
        output, _ = process.communicate(timeout=120)
        return process.returncode, output

    def stored(self):
        files = [*self.root.glob("notebooks/*.*"), *self.root.glob("figures/*")]
        return {path.name: path.read_bytes() for path in files}


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_a_second_run_changes_nothing_and_overrides_go_elsewhere(checkout):
    checkout.add("line", FIGURE)
    status, output = checkout.run()
    assert (status, "line" in output) == (0, True)
    first = checkout.stored()
    assert set(first) == {"line.ipynb", "line.png", "line.svg", "line.csv"}
    assert checkout.run("line")[0] == 0
    assert checkout.run("-p", "k", "4", "-p", "label", '=1+"1')[0] == 0
    assert checkout.stored() == first
    changed = (checkout.root / "runs/001/figures/line.csv").read_text()
    assert changed.splitlines()[-1] == '"\'=1+""1",4'


def test_nbval_fails_when_a_number_behind_a_figure_changes(checkout):
    checkout.add("line", FIGURE)
    checkout.run()
    nbval = ("pytest", "--nbval", "--nbval-current-env", "notebooks")
    assert checkout.run(program=nbval)[0] == 0
    path = checkout.root / "notebooks/line.ipynb"
    path.write_text(path.read_text().replace("= 2.5", "= 2.51"))
    assert checkout.run(program=nbval)[0] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "kk", "1"], "Unknown parameter 'kk'"),
        (["-p", "k", "high"], "takes a value like 2.5"),
        (["nothing"], "No notebook is named"),
        (["-p", "file", "absent.csv"], "There is no file absent.csv"),
        (["--out", "notebooks"], "nothing is overwritten"),
    ],
)
def test_bad_arguments_are_refused(checkout, arguments, message):
    checkout.add("line", FIGURE)
    status, output = checkout.run(*arguments)
    assert (status, message in output, "Traceback" in output) == (1, True, False)


@pytest.mark.parametrize(
    ("code", "message"),
    [("1 / 0", "broken.ipynb failed in cell [2]"), ("import os; os._exit(1)", "broken.ipynb lost")],
)
def test_a_failure_is_named_and_stores_nothing(checkout, code, message):
    checkout.add("broken", "open('../made', 'w').close()\n" + code)
    before = checkout.stored()
    status, output = checkout.run()
    assert (status, message in output, checkout.stored()) == (1, True, before)


def test_a_fork_cannot_take_another_notebooks_figure(checkout):
    checkout.add("line", FIGURE)
    checkout.add("fork", FIGURE)
    status, output = checkout.run()
    assert (status, "both save the figure 'line'" in output) == (1, True)


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_an_interrupt_ends_the_kernel_and_stores_nothing(checkout):
    checkout.add(
        "slow",
        "import os, time\nprint(os.getpid(), file=open('../pid', 'w'), flush=True)\ntime.sleep(99)",
    )
    before, pid = checkout.stored(), checkout.root / "pid"
    process = checkout.start("cascadelib", "run")
    while process.poll() is None and not (pid.exists() and pid.read_text()):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert (process.returncode, checkout.stored()) == (130, before)
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_a_path_starts_at_the_users_folder_and_a_name_stays_text(checkout):
    checkout.add("line", "print(open(file).read(), repr(cell_line))")
    (checkout.root / "plate.csv").write_text("wells")
    assert checkout.run("-p", "file", "plate.csv", "-p", "cell_line", "293")[0] == 0
    assert "wells '293'" in (checkout.root / "runs/001/notebooks/line.ipynb").read_text()


def test_bad_input_is_one_line(checkout):
    checkout.add("line", "from cascadelib import InputError\nraise InputError('Name the dose.')")
    assert checkout.run() == (1, "cascadelib: line: Name the dose.\n")
