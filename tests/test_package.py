"""The package's public names, and the direction of its imports."""

import re
import subprocess
import sys

import pytest

import cascadelib
from cascadelib.resources import ROOT

METHODS = {"experiment", "trees", "eduati", "hautaniemi", "combination", "discovery"}
MAY_IMPORT = {
    "files": set(),
    "experiment": set(),
    "eduati": {"experiment"},
    "hautaniemi": {"files", "trees"},
    "trees": {"files", "experiment", "hautaniemi"},
    "combination": {"experiment", "eduati"},
    "discovery": {"experiment", "eduati", "combination"},
    "plots": {"files", *METHODS},
    "reports": {"files", "plots", *METHODS},
    "running": set(),
}


@pytest.mark.parametrize("name", cascadelib.__all__)
def test_each_public_name_loads_and_is_documented(name):
    assert getattr(cascadelib, name).__doc__
    assert name in (ROOT / "docs/api.md").read_text(encoding="utf-8")


def test_importing_loads_nothing_heavy():
    code = "import sys, cascadelib; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way(package):
    files = (ROOT / "cascadelib" / package).glob("*.py")
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    imported = set(re.findall(r"from cascadelib\.(\w+)", source)) & set(MAY_IMPORT)
    assert imported - {package} <= MAY_IMPORT[package]
    assert package == "plots" or "matplotlib import" not in source
