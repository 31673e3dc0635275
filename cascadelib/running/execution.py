"""One notebook through papermill, with nothing in the result that changes from run to run."""

import os
import signal
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook

from cascadelib.errors import InputError

KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
_running: set[AsyncKernelManager] = set()


class NotebookError(RuntimeError):
    """A notebook failed for a reason other than its input."""


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise InputError(f"{path.name} is not a valid notebook: {error}") from None


def execute(
    path: Path,
    parameters: Mapping[str, Any],
    *,
    cwd: Path,
    figures: Path,
    on_cell: Callable[..., None] | None = None,
) -> NotebookNode:
    """Run a notebook in a fresh kernel and return it. The file itself is only read."""
    notebook = read(path)
    notebook.metadata = NotebookNode(kernelspec=NotebookNode(KERNELSPEC), papermill={})
    if parameters:
        notebook = parameterize_notebook(notebook, dict(parameters))
    with tempfile.TemporaryDirectory() as sockets:
        try:
            notebook = papermill.execute_notebook(
                notebook,
                None,
                progress_bar=False,
                request_save_on_cell_execute=False,
                record_timing=False,
                coalesce_streams=True,
                extra_arguments=["--IPKernelApp.capture_fd_output=False"],
                kernel_manager_class=_kernel_manager(cwd, figures, Path(sockets)),
                shutdown_kernel="immediate",
                on_cell_start=on_cell,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            raise NotebookError(
                f"{path.name} failed in cell [{error.exec_count}]:\n\n{error.source}\n\n"
                f"{error.ename}: {error.evalue}"
            ) from None
        except RuntimeError as error:
            raise NotebookError(f"{path.name} lost its kernel: {error}") from None
    return _without_run_details(notebook)


def stop_kernels() -> None:
    """End every running kernel. Kernels have their own process group, so Ctrl-C misses them."""
    for manager in list(_running):
        if process := getattr(manager.provisioner, "process", None):
            process.send_signal(signal.SIGTERM)


def _kernel_manager(cwd: Path, figures: Path, sockets: Path) -> type[AsyncKernelManager]:
    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no folders to search, "python3" is this interpreter and not a user's other one.
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            self.transport_encryption = "auto"
            if os.name == "posix":  # private socket files cannot race for a port
                self.transport, self.ip = "ipc", str(sockets / "kernel")

        async def start_kernel(self, **options: Any) -> None:
            _running.add(self)
            # Notebooks run side by side on small arrays, where more threads only compete.
            threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            env = threads | dict(os.environ) | {"CASCADELIB_FIGURES": str(figures)}
            await super().start_kernel(**options | {"cwd": str(cwd), "env": env})

        async def cleanup_resources(self, restart: bool = False) -> None:
            _running.discard(self)
            await super().cleanup_resources(restart)

    return Manager


def _without_run_details(notebook: NotebookNode) -> NotebookNode:
    notebook.metadata = NotebookNode(kernelspec=KERNELSPEC, language_info={"name": "python"})
    for index, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags")
        cell.metadata = NotebookNode({"tags": tags} if tags else {})
        cell.id = f"cell-{index}"
    return notebook
