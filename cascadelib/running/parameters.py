"""A notebook's parameters, and the command line's overrides of them."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from cascadelib.errors import InputError
from cascadelib.files.declaration import Declaration

PATHS = ("file", "predict", "prior", "declaration")
DECLARED = tuple(spec.name for spec in fields(Declaration))
MAX_INPUT_BYTES = 2**30  # the readers' own limits are lower; this spares copying a huge file
Notebook = Mapping[str, Any]


def defaults(notebook: Notebook) -> dict[str, Any]:
    """Each parameter's default, or None if it is no literal. papermill's parser misses some."""
    return {name: _literal(value, otherwise=None) for name, value, _ in _declared(notebook)}


def assigned(source: str) -> list[str]:
    """The names that a cell of parameters sets."""
    return [name for name, _, _ in _assignments(source)]


def rewritten(source: str, values: Mapping[str, Any]) -> str:
    """A cell of parameters with other values, and with its comments as they were."""
    lines = source.encode().splitlines(keepends=True)  # ast counts columns in bytes
    for name, old, _ in reversed(list(_assignments(source))):
        if name in values and values[name] != _literal(old, otherwise=None):
            first, last = old.lineno - 1, (old.end_lineno or old.lineno) - 1
            before, after = lines[first][: old.col_offset], lines[last][old.end_col_offset :]
            lines[first : last + 1] = [before + repr(values[name]).encode() + after]
    return b"".join(lines).decode()


def distribute(
    overrides: Sequence[Sequence[str]], notebooks: Mapping[Path, Notebook]
) -> dict[Path, dict[str, Any]]:
    """Give each notebook the overrides that it declares, and refuse one that none declares."""
    names = sorted({name for notebook in notebooks.values() for name in defaults(notebook)})
    texts: dict[str, list[str]] = {}
    for name, text in overrides:
        if name not in names:
            raise InputError(f"Unknown parameter {name!r}. Choose from: {', '.join(names)}.")
        texts.setdefault(name, []).append(text)
    return {
        path: {
            name: _value(name, texts[name], _literal(default, otherwise=None), annotation)
            for name, default, annotation in _declared(notebook)
            if name in texts
        }
        for path, notebook in notebooks.items()
    }


def located(given: Any) -> Any:
    """The full path of a file, or of each in a list, for a kernel that starts in another folder."""
    if isinstance(given, list | tuple):
        return [located(path) for path in given]
    path = Path(given).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {given}. Check its name and folder.")
    if path.stat().st_size > MAX_INPUT_BYTES:
        raise InputError(f"{path.name} is over 1 GB. Split it by cell line or readout.")
    return str(path.absolute())


def _declared(notebook: Notebook) -> Iterator[tuple[str, ast.expr, str]]:
    for cell in notebook["cells"]:
        if "parameters" in cell["metadata"].get("tags", []):
            yield from _assignments("".join(cell["source"]))


def _assignments(source: str) -> Iterator[tuple[str, ast.expr, str]]:
    """Each name with its value and its annotation."""
    for line in ast.parse(source).body:
        match line:
            case ast.Assign([ast.Name(name)], value):
                yield name, value, ""
            case ast.AnnAssign(ast.Name(name), annotation, ast.expr() as value):
                yield name, value, ast.unparse(annotation)


def _value(name: str, texts: Sequence[str], default: Any, annotation: str) -> Any:
    """A Python literal, or the text itself for a name or a path. Repeated names make a list."""
    text = texts[-1]
    value = _literal({"true": "True", "false": "False"}.get(text.lower(), text), otherwise=text)
    if name in (*PATHS, *DECLARED) or re.search(r"\bstr\b", annotation):
        if len(texts) > 1:
            value = list(texts)
        elif not isinstance(value, list | dict | None):
            value = text
    elif isinstance(default, str):
        value = text
    elif isinstance(default, int | float) and not isinstance(value, int | float | None):
        raise InputError(f"Parameter {name!r} takes a value like {default!r}, not {text!r}.")
    if name in PATHS and value:
        return located(value)
    return list(value) if isinstance(value, tuple) else value


def _literal(source: ast.expr | str, otherwise: Any) -> Any:
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError):
        return otherwise
