"""The commands on machines that are set up otherwise, and after runs that were cut short."""

import os
import shutil
import signal
import stat
import subprocess
import sys

import pytest

from cascadelib.hautaniemi.synthetic import drug_screen
from cascadelib.resources import NOTEBOOKS, ROOT

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and permissions")


def test_a_long_tmpdir_no_home_and_a_shared_folder(command, cases, tmp_path):
    scratch, shared = tmp_path / ("t" * 100), tmp_path / "shared"
    scratch.mkdir()
    shared.mkdir()
    shared.chmod(0o2775)
    (tmp_path / "home").touch()  # nobody can write under a file, not even root
    env = {k: x for k, x in os.environ.items() if not k.startswith(("XDG_", "MPL", "IPYTHON"))}
    env |= {"TMPDIR": str(scratch), "HOME": str(tmp_path / "home")}
    done = command("network", cases / "one_cue.csv", "--out", shared / "out", env=env, umask=0o002)
    assert done.returncode == 0, done.stderr
    modes = {(p.is_dir(), stat.S_IMODE(p.stat().st_mode) & 0o777) for p in shared.rglob("*")}
    assert modes == {(True, 0o775), (False, 0o664)}


def test_a_tree_from_an_install_and_a_home_that_cannot_be_written_to(command, tmp_path):
    skipped = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(ROOT / "cascadelib", tmp_path / "site/cascadelib", ignore=skipped)
    shutil.copytree(NOTEBOOKS / "templates", package / "notebooks/templates")
    for blocked in [
        tmp_path / "home",
        *(x.with_name("__pycache__") for x in package.rglob("*.py")),
    ]:
        blocked.touch()
    drug_screen().to_csv(tmp_path / "screen.csv", index=False)
    env = {k: x for k, x in os.environ.items() if not k.startswith(("XDG_", "NUMBA_"))}
    env |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(package.parent)}
    arguments = ["tree", "screen.csv", "--out", "out", "--response", "mitosis"]
    done = command(*arguments, env=env, cwd=tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", ["SIGHUP", "SIGKILL"])
def test_a_run_that_was_ended_does_not_block_the_next(command, cases, tmp_path, name):
    arguments = ["network", cases / "one_cue.csv", "--out", tmp_path]
    call = [sys.executable, "-m", "cascadelib", *arguments]
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as process:
        assert "How the file was read" in process.stderr.readline()
        process.send_signal(getattr(signal, name))
        process.communicate(timeout=120)  # the kernel shares the pipe, so it has ended too
    assert not (tmp_path / "report.html").exists()
    assert command(*arguments).returncode == 0
    assert not list(tmp_path.glob(".*"))
