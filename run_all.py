"""Regenerate the compendium, or test it. Needs only Python 3.11 or later.

    python run_all.py [NAME...] [-p NAME VALUE] [--out DIR]    run notebooks, write figures/
    python run_all.py test                                     ruff, mypy, unit tests, nbval

If this Python lacks the project, the first run makes .venv from requirements.txt.
"""

import hashlib
import os
import signal
import subprocess
import sys
import tempfile
import venv
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LOCK = ROOT / "requirements.txt"


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file also starts on older Pythons
        sys.exit("cascadelib needs Python 3.11 or later.")
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    python = sys.executable if has_project(testing=arguments[:1] == ["test"]) else set_up()
    if arguments[:1] == ["test"]:
        return test(python, arguments[1:])
    return call([python, "-m", "cascadelib", "run", *arguments], Path.cwd())


def has_project(testing: bool) -> bool:
    """Whether this Python already has the project, as the conda environment does."""
    installed = {package.name.lower() for package in metadata.distributions() if package.name}
    tools = {"mypy", "nbval", "openpyxl", "playwright", "pytest-xdist", "ruff"}
    return "cascadelib" in installed and (not testing or tools <= installed)


def set_up() -> str:
    """Make .venv, or bring it up to date with the lock, and return its Python."""
    home = ROOT / ".venv"
    python = str(home / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    stamp = home / "installed.sha256"
    recipe = LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    wanted = hashlib.sha256(recipe).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted and Path(python).exists():
        return python
    print("Setting up .venv. This needs the network and takes a few minutes, once.", flush=True)
    venv.create(home, with_pip=True, symlinks=os.name != "nt")
    if call([python, "-m", "pip", "install", "--quiet", "-r", str(LOCK), "-e", "."], ROOT):
        sys.exit("Set-up failed: see pip's message above. Running again resumes it.")
    stamp.write_text(wanted)
    return python


def test(python: str, pytest_options: list[str]) -> int:
    pytest = ["pytest", "-q", "-n", "auto", "--maxprocesses=4", *pytest_options]
    checks = [
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["mypy"],
        [*pytest, "tests"],
        [*pytest, "--dist=loadscope", "--nbval", "--nbval-current-env", "notebooks"],
    ]
    with tempfile.TemporaryDirectory() as scratch:  # a test run leaves figures/ alone
        os.environ.update(CASCADELIB_OUTPUT=scratch, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        for check in checks:
            print("$", *check, flush=True)
            if status := call([python, "-m", *check], ROOT):
                return status
    return 0


def call(command: list[str], cwd: Path) -> int:
    """Run a command on this checkout's code. On an interrupt, let it clean up before returning."""
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": paths, "JUPYTER_PREFER_ENV_PATH": "1"}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # without bytecode, each kernel starts much slower
    process = subprocess.Popen(command, cwd=cwd, env=env)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: process.terminate() if os.name == "posix" else None)
    return process.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
