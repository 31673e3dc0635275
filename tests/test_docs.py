"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from cascadelib.resources import ROOT

PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/**/[!.]*.ipynb"))


def blocks(page):
    """Fenced blocks as language, file name and text. A block with a name is an input file."""
    return re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", page.read_text(encoding="utf-8"))


def has_examples(page):
    return any(language in ("python", "csv") for language, _, _ in blocks(page))


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    calls = []
    for language, name, text in blocks(page):
        if name:
            (tmp_path / name).write_text(text, encoding="utf-8")
        elif language == "sh" and text.startswith("cascadelib") and any(tmp_path.iterdir()):
            calls.append(["-m", *shlex.split(text.replace("\\\n", ""))])
    code = "\n".join(text for language, _, text in blocks(page) if language == "python")
    env = os.environ | {"CASCADELIB_OUTPUT": str(tmp_path)}
    for call in [*calls, ["-c", code]]:
        done = subprocess.run([sys.executable, *call], cwd=tmp_path, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("page", [*PAGES, *NOTEBOOKS], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        text = "".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    # figures/ may have been deleted in order to regenerate it
    broken = [t for t in targets if "figures/" not in t and not (page.parent / t).exists()]
    assert broken == []
