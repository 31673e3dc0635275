"""One notebook through papermill, with nothing in the result that changes from run to run."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook

from cascadelib.errors import InputError, NotebookError

KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
MAX_KERNELS = 8  # each holds a few hundred megabytes
MAX_SOCKET_FOLDER = 70  # bytes: a socket's whole path may have about 100
T = TypeVar("T")
_running: set[AsyncKernelManager] = set()
logging.getLogger("papermill").addHandler(logging.NullHandler())  # failures are raised instead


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
    output: Path,
    on_cell: Callable[..., None] | None = None,
) -> NotebookNode:
    """Run a notebook in a fresh kernel and return it. The file itself is only read."""
    notebook = read(path)
    notebook.metadata = NotebookNode(kernelspec=NotebookNode(KERNELSPEC), papermill={})
    for cell in notebook.cells:
        cell.metadata.setdefault("tags", [])
    if parameters:
        notebook = parameterize_notebook(notebook, dict(parameters))
    is_roomy = len(os.fsencode(tempfile.gettempdir())) < MAX_SOCKET_FOLDER or os.name != "posix"
    with tempfile.TemporaryDirectory(dir=None if is_roomy else "/tmp") as sockets:
        try:
            notebook = papermill.execute_notebook(
                notebook,
                None,
                progress_bar=False,
                request_save_on_cell_execute=False,
                record_timing=False,
                coalesce_streams=True,
                extra_arguments=["--IPKernelApp.capture_fd_output=False"],
                kernel_manager_class=_kernel_manager(cwd, output, Path(sockets)),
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


def write(notebook: NotebookNode, path: Path) -> None:
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="")


@contextmanager
def side_by_side(jobs: Sequence[Callable[[], T]]) -> Iterator[list[Future[T]]]:
    """Start jobs that execute notebooks. Leaving the block, as on Ctrl-C, ends their kernels."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ThreadPoolExecutor(min(cores or 1, MAX_KERNELS)) as pool:
        futures = [pool.submit(job) for job in jobs]
        try:
            yield futures
        finally:
            unfinished = {future for future in futures if not future.cancel()}
            while unfinished := wait(unfinished, timeout=0.1).not_done:
                for manager in list(_running):
                    if process := getattr(manager.provisioner, "process", None):
                        process.terminate()


def _kernel_manager(cwd: Path, output: Path, sockets: Path) -> type[AsyncKernelManager]:
    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no folders to search, "python3" is this interpreter and not a user's other one.
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            self.transport_encryption = "auto"
            if os.name == "posix":  # private socket files cannot race for a port
                self.transport, self.ip = "ipc", str(sockets / "kernel")

        def start_kernel(self, *_: Any, **options: Any) -> Any:
            _running.add(self)
            # Notebooks run side by side on small arrays, where more threads only compete.
            threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            env = threads | dict(os.environ) | {"CASCADELIB_OUTPUT": str(output)}
            return super().start_kernel(**options | {"cwd": str(cwd), "env": env})

        def cleanup_resources(self, *arguments: Any, **options: Any) -> Any:
            _running.discard(self)
            return super().cleanup_resources(*arguments, **options)

    return Manager


def _without_run_details(notebook: NotebookNode) -> NotebookNode:
    notebook.metadata = NotebookNode(kernelspec=KERNELSPEC, language_info={"name": "python"})
    for index, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags")
        cell.metadata = NotebookNode({"tags": tags} if tags else {})
        cell.id = f"cell-{index}"
    return notebook
