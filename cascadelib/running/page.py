"""An executed template as one HTML page: findings first, no code, nothing fetched."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
import mistune

HERE = Path(__file__).parent
OPEN_FIGURES = 2  # of one cell; the rest are a click away


def write(
    notebook: Mapping[str, Any], record: Mapping[str, Any], tables: Mapping[str, Any], folder: Path
) -> None:
    """Write report.html. Cells tagged "findings" open it, and those tagged "methods" end it."""
    parts: dict[str, list[Any]] = {"notebook-only": [], "findings": [], "methods": [], "body": []}
    for cell in notebook["cells"]:
        part = next((tag for tag in parts if tag in cell["metadata"].get("tags", [])), "body")
        parts[part].append(cell)
    given = record["parameters"].get("file") or "the bundled example"
    inputs = ", ".join(Path(name).name for name in ([given] if isinstance(given, str) else given))
    # Finding the package spares importing it: only its offline copy of DataTables is used.
    bundle = Path(find_spec("itables").origin).parent / "html"  # type: ignore[union-attr, arg-type]
    # HTML's own rule for a script that holds these three.
    library = re.sub("<(!--|/?script)", r"\\x3C\1", _read(bundle / "dt_bundle.js"))
    scripts = [library, _read(HERE / "page.js")]
    page = jinja2.Template(_read(HERE / "page.html"), autoescape=True).render(
        title=f"{record['command'].capitalize()} report: {inputs}",
        sections={part: list(_sections(cells)) for part, cells in parts.items()},
        files=sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()),
        record=record,
        styles=_read(bundle / "dt_bundle.css") + _read(HERE / "page.css"),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
        tables=json.dumps(tables, ensure_ascii=False, separators=(",", ":")),
    )
    (folder / "report.html").write_text(page, encoding="utf-8", newline="")


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _sections(cells: list[Any]) -> Iterator[dict[str, Any]]:
    """Each heading with what follows it. One whose code showed nothing is left out."""
    groups: list[list[Any]] = []
    for cell in cells:
        if not groups or _heading(cell):
            groups.append([])
        groups[-1].append(cell)
    for group in groups:
        code = [cell for cell in group if cell["cell_type"] == "code"]
        if not code or any(cell["outputs"] for cell in code):
            title = _heading(group[0])
            html = "\n".join(block for cell in group for block in _blocks(cell))
            yield dict(title=title, id=re.sub(r"\W+", "-", title.lower()), html=html)


def _heading(cell: Mapping[str, Any]) -> str:
    is_heading = cell["cell_type"] == "markdown" and cell["source"].startswith("## ")
    return cell["source"].splitlines()[0][3:] if is_heading else ""


def _blocks(cell: Mapping[str, Any]) -> Iterator[str]:
    """Markdown is the notebook's own text. Users' text arrives in outputs, already escaped."""
    if cell["cell_type"] == "markdown":
        yield str(mistune.html(cell["source"]))
    outputs = [output["data"] for output in cell.get("outputs", [])]
    images = [place for place, data in enumerate(outputs) if "image/png" in data]
    folded = images[OPEN_FIGURES:] if len(images) > OPEN_FIGURES + 1 else []
    for place, data in enumerate(outputs):
        text = data.get("text/plain", "")
        if [place] == folded[:1]:
            yield f'<details class="more"><summary>{len(folded)} more figures</summary>'
        if "image/png" in data:
            name = escape(text.partition(":")[0].replace("_", " "))
            yield f'<img alt="{name}" src="data:image/png;base64,{data["image/png"].strip()}">'
        else:
            html = data.get("text/html") or f"<pre>{escape(text)}</pre>"
            yield html.replace("<a data-file=", "<a href=")
    if folded:
        yield "</details>"
