"""The package's public names, and the direction of its imports."""

import ast
import subprocess
import sys
from importlib.util import resolve_name

import networkx as nx
import pytest

import cascadelib
from cascadelib.resources import ROOT

FOR_ALL = {"conditions", "errors", "model", "resources", "wording"}
CORES = {"files", "experiment", "eduati", "hautaniemi"}
MODELS = {"discovery", "combination", "pathway", "trees"}
DRAWING = {"matplotlib", "seaborn", "pygraphviz", "IPython"}
RUNNING = {"papermill", "nbformat", "jupyter_client"}
MAY_IMPORT = {
    "files": set(),
    "experiment": set(),
    "eduati": {"experiment"},
    "hautaniemi": set(),
    "discovery": {"files", "experiment"},
    "combination": {"experiment", "eduati"},
    "pathway": {"files", "experiment", "discovery", "combination"},
    "trees": {"files", "experiment", "hautaniemi"},
    "plots": {"files", *DRAWING},
    "reports": {"plots", "running", *CORES, *MODELS, *DRAWING, *RUNNING},
    "running": {"files", "IPython", *RUNNING},
}
GUARDED = {*MAY_IMPORT, *DRAWING, *RUNNING, "cli", "datasets"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text(encoding="utf-8")
    for path in sorted(ROOT.glob("cascadelib/**/*.py"))
}


def imports(source, module):
    """The dotted names that a module imports, in any form and at any depth."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(home, names, level):
                home = resolve_name("." * level + (home or ""), module.rpartition(".")[0])
                yield from (f"{home}.{alias.name}" for alias in names)
            case ast.Attribute(ast.Name("cascadelib"), name):
                yield f"cascadelib.{name}"


def room(name):
    """A sub-package of ours, or another library. A public name stands for its home."""
    library, _, inner = name.partition(".")
    if library != "cascadelib":
        return library
    return cascadelib._HOMES.get(inner, inner).partition(".")[0]


def forbidden(source, module):
    own = room(module)
    return {room(name) for name in imports(source, module)} & GUARDED - {own, *MAY_IMPORT[own]}


@pytest.mark.parametrize("module", [name for name in MODULES if name.count(".") > 1])
def test_imports_point_one_way(module):
    assert forbidden(MODULES[module], module) == set()


@pytest.mark.parametrize(
    ("source", "caught"),
    [
        ("import matplotlib.pyplot", "matplotlib"),
        ("import numpy, seaborn as sns", "seaborn"),
        ("from cascadelib import plots", "plots"),
        ("from cascadelib import SignedNetwork", "discovery"),
        ("import cascadelib\ncascadelib.SignalResponse()", "trees"),
        ("from ..combination import model", "combination"),
        ("def late():\n    import cascadelib.plots.theme", "plots"),
    ],
)
def test_the_rule_catches_every_way_to_import(source, caught):
    assert forbidden(source, "cascadelib.eduati.model") == {caught}


def test_what_all_may_use_depends_on_no_part():
    for module in (f"cascadelib.{name}" for name in FOR_ALL):
        assert not {room(name) for name in imports(MODULES[module], module)} & GUARDED


def test_no_modules_import_each_other_in_a_circle():
    graph = nx.DiGraph()
    for module, source in MODULES.items():
        for name in imports(source, module):
            homes = {name, name.rpartition(".")[0]} & set(MODULES)
            graph.add_edges_from((module, home) for home in homes)
    assert list(nx.simple_cycles(graph)) == []


def test_no_private_name_is_imported():
    names = {name for module, source in MODULES.items() for name in imports(source, module)}
    assert [name for name in names if "._" in name and "__" not in name] == []


@pytest.mark.parametrize("name", cascadelib.__all__)
def test_each_public_name_loads_and_is_documented(name):
    assert getattr(cascadelib, name).__doc__
    assert name in (ROOT / "docs/api.md").read_text(encoding="utf-8")


def test_importing_loads_nothing_heavy():
    code = "import sys, cascadelib; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
