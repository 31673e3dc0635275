"""An executed template as one HTML page: findings first, no code, nothing fetched."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

import jinja2
import mistune
from nbformat import NotebookNode


def render(notebook: NotebookNode, title: str, record: str, folder: Path) -> str:
    """Cells tagged "findings" move to the top, and those tagged "notebook-only" are left out."""
    cells = [cell for cell in notebook.cells if "notebook-only" not in _tags(cell)]
    cells.sort(key=lambda cell: "findings" not in _tags(cell))
    files = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    blocks = [block for cell in cells for block in _blocks(cell)]
    page = jinja2.Template(source, autoescape=True)
    return page.render(title=title, blocks=blocks, files=files, record=record)


def _tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def _blocks(cell: NotebookNode) -> Iterator[str]:
    """Markdown is the template's own text. Users' text arrives in outputs, already escaped."""
    if cell.cell_type == "markdown":
        yield str(mistune.html(cell.source))
    for output in cell.get("outputs", []):
        data = output.get("data", {"text/plain": output.get("text", "")})
        if "image/png" in data:
            name = escape(data["text/plain"].partition(":")[0].replace("_", " "))
            yield f'<img alt="{name}" src="data:image/png;base64,{data["image/png"].strip()}">'
        else:
            yield data.get("text/html") or f"<pre>{escape(data['text/plain'])}</pre>"
