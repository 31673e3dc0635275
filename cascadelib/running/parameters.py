"""A notebook's parameters, and the command line's overrides of them."""

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cascadelib.errors import InputError
from cascadelib.running.execution import read


def declared(path: Path) -> dict[str, ast.expr | None]:
    """Each parameter's default. papermill's own parser misses some valid Python."""
    defaults = {}
    for cell in read(path).cells:
        if "parameters" in cell.metadata.get("tags", []):
            for line in ast.parse(cell.source).body:
                match line:
                    case ast.Assign([ast.Name(name)], value):
                        defaults[name] = value
                    case ast.AnnAssign(ast.Name(name), _, value):
                        defaults[name] = value
    return defaults


def distribute(
    overrides: Sequence[Sequence[str]], notebooks: Sequence[Path]
) -> dict[Path, dict[str, Any]]:
    """Give each notebook the overrides that it declares, and refuse one that none declares."""
    known = {path: declared(path) if overrides else {} for path in notebooks}
    names = sorted({name for defaults in known.values() for name in defaults})
    for name, _ in overrides:
        if name not in names:
            raise InputError(f"Unknown parameter {name!r}. Choose from: {', '.join(names)}.")
    return {
        path: {
            name: _value(name, text, defaults[name]) for name, text in overrides if name in defaults
        }
        for path, defaults in known.items()
    }


def _value(name: str, text: str, default: ast.expr | None) -> Any:
    """A Python literal, or plain text where the default is text or the value is no literal."""
    example = default.value if isinstance(default, ast.Constant) else None
    if isinstance(example, str):
        return text
    try:
        value = ast.literal_eval({"true": "True", "false": "False"}.get(text.lower(), text))
    except (ValueError, SyntaxError):
        value = text
    if isinstance(example, int | float) and not isinstance(value, int | float | None):
        raise InputError(f"Parameter {name!r} takes a value like {example!r}, not {text!r}.")
    return list(value) if isinstance(value, tuple) else value
