"""The reference pages are current, and cover all that the notebooks import."""

import re
import runpy

import pytest

from cascadelib.resources import ROOT


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "docs/reference.py"))


def test_names_are_found_however_they_are_reached(reference):
    code = """
import cascadelib
from cascadelib.eduati import published as paper
from cascadelib.conditions import join
cascadelib.datasets.dream4().train, paper.TABLE_1.columns
"""
    expected = ["datasets.dream4", "eduati.published.TABLE_1", "conditions.join"]
    assert {f"cascadelib.{name}" for name in expected} <= set(reference["names_used"](code))


def test_the_pages_are_current(reference):
    stored = {p.name: p.read_text(encoding="utf-8") for p in ROOT.glob("docs/reference/*.md")}
    assert stored == reference["pages"](), "Run: python docs/reference.py"


def test_notebooks_use_no_private_name(reference):
    assert [name for name in reference["public_names"]() if "._" in name] == []


def test_every_public_name_is_described(reference):
    entries = re.split(r"(?m)^##+ ", "".join(reference["pages"]().values()))[1:]
    bare = [
        e for e in entries if not re.sub(r"(?s)^.*?\n|```.*?```|A constant:|<!--.*", "", e).strip()
    ]
    assert [entry.split()[0] for entry in bare] == []
