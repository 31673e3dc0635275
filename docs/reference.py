"""Write docs/reference/ from the docstrings of the public names: ``python docs/reference.py``.

A name is public if ``cascadelib`` exports it, or if a notebook or the manual imports it.
"""

import ast
import inspect
import json
import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "docs/reference"
EXPORTING = ["cascadelib", "cascadelib.datasets", "cascadelib.plots"]
RESULTS = ["cascadelib.eduati.scoring.Challenge", "cascadelib.eduati.scoring.Score"]


def names_used(code: str) -> Iterator[str]:
    """The dotted names that some code takes from cascadelib, or from one of its modules."""
    tree = ast.parse(code)
    imported = {"cascadelib": "cascadelib"}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("cascadelib"):
            imported |= {x.asname or x.name: f"{node.module}.{x.name}" for x in node.names}
    yield from imported.values()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            head, _, rest = ast.unparse(node.value).partition(".")
            owner = f"{imported.get(head)}.{rest}".rstrip(".")
            if head in imported and re.fullmatch(r"[\w.]+", owner) and _is_module(owner):
                yield f"{owner}.{node.attr}"


def public_names() -> list[str]:
    names = set(RESULTS)
    for module in map(pkgutil.resolve_name, EXPORTING):
        names |= {f"{module.__name__}.{name}" for name in module.__all__}
    for path in ROOT.glob("notebooks/**/[!.]*.ipynb"):
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        names.update(names_used("\n".join(code)) if ".ipynb_checkpoints" not in path.parts else [])
    for path in ROOT.glob("docs/*.md"):
        code = re.findall(r"(?ms)^```python\n(.*?)^```", path.read_text(encoding="utf-8"))
        names.update(names_used("\n".join(code)))
    return sorted(name for name in names if not _is_module(name))


def pages() -> dict[str, str]:
    """A page for ``cascadelib`` itself and for each part of it, by file name."""
    parts: dict[str, list[str]] = defaultdict(list)
    for name in public_names():
        part = name.split(".")[1] if name.count(".") > 1 else "cascadelib"
        parts[part].extend(_entry(name, pkgutil.resolve_name(name), "##"))
    note = "<!-- Written by docs/reference.py from the docstrings. -->"
    return {
        f"{part}.md": "\n\n".join([note, f"# Reference: {part}", *blocks]) + "\n"
        for part, blocks in parts.items()
    }


def _is_module(name: str) -> bool:
    return inspect.ismodule(pkgutil.resolve_name(name))


def _entry(name: str, value: Any, heading: str) -> Iterator[str]:
    yield f"{heading} `{name}`"
    if not (callable(value) or isinstance(value, property)):
        yield f"A constant: {_constant_doc(name)}"
        return
    if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
        yield f"```text\n{name.rpartition('.')[2]}({', '.join(_parameters(value))})\n```"
    yield _markdown(inspect.getdoc(value) or "")
    if inspect.isclass(value):
        ours = (vars(base) for base in value.__mro__ if base.__module__.startswith("cascadelib"))
        for member in dict.fromkeys(key for own in ours for key in own if key[0] != "_"):
            found = getattr(value, member, None)
            is_ours = getattr(found, "__module__", "").startswith("cascadelib")
            if isinstance(found, property) or inspect.isroutine(found) and is_ours:
                yield from _entry(f"{value.__name__}.{member}", found, "###")


def _constant_doc(name: str) -> str:
    """The string that follows its assignment."""
    module, _, own = name.rpartition(".")
    body = ast.parse(inspect.getsource(pkgutil.resolve_name(module))).body
    for statement, following in zip(body, body[1:], strict=False):
        match following:
            case ast.Expr(ast.Constant(str(text))) if re.match(rf"{own}\b", ast.unparse(statement)):
                return _markdown(inspect.cleandoc(text))
    return ""


def _parameters(function: Any) -> Iterator[str]:
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name != "self":
            yield str(parameter.replace(annotation=parameter.empty))


def _markdown(docstring: str) -> str:
    """NumPy's sections as lists, and reStructuredText's code quotes as Markdown's."""
    text = re.sub(r"(?m)^(\w[\w ]*)\n-{3,}\n", r"**\1**\n\n", docstring.replace("``", "`"))
    return re.sub(r"(?m)^([\w*]+(?:, [\w*]+)*) :(?: |$)", r"- `\1`: ", text)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for stale in FOLDER.glob("*.md"):
        stale.unlink()
    for file, text in pages().items():
        (FOLDER / file).write_text(text, encoding="utf-8", newline="\n")
