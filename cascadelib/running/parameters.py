"""A notebook's parameters, and the command line's overrides of them."""

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cascadelib.errors import InputError
from cascadelib.running.execution import read


def defaults(path: Path) -> dict[str, Any]:
    """Each parameter's default, or None if it is no literal. papermill's parser misses some."""
    cells = [cell for cell in read(path).cells if "parameters" in cell.metadata.get("tags", [])]
    found = {}
    for line in (line for cell in cells for line in ast.parse(cell.source).body):
        match line:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                found[name] = _literal(value or "None", otherwise=None)
    return found


def distribute(
    overrides: Sequence[Sequence[str]], notebooks: Sequence[Path]
) -> dict[Path, dict[str, Any]]:
    """Give each notebook the overrides that it declares, and refuse one that none declares."""
    known = {path: defaults(path) if overrides else {} for path in notebooks}
    names = sorted({name for declared in known.values() for name in declared})
    for name, _ in overrides:
        if name not in names:
            raise InputError(f"Unknown parameter {name!r}. Choose from: {', '.join(names)}.")
    return {
        path: {
            name: _value(name, text, declared[name]) for name, text in overrides if name in declared
        }
        for path, declared in known.items()
    }


def _value(name: str, text: str, default: Any) -> Any:
    """A Python literal, or plain text where the default is text or the value is no literal."""
    if isinstance(default, str):
        return text
    value = _literal({"true": "True", "false": "False"}.get(text.lower(), text), otherwise=text)
    if isinstance(default, int | float) and not isinstance(value, int | float | None):
        raise InputError(f"Parameter {name!r} takes a value like {default!r}, not {text!r}.")
    return list(value) if isinstance(value, tuple) else value


def _literal(source: ast.expr | str, otherwise: Any) -> Any:
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError):
        return otherwise
