"""The ``cascadelib`` command. Nothing heavy is imported until a command runs."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from cascadelib.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="cascadelib")
    run = parser.add_subparsers(required=True).add_parser("run")
    run.add_argument("names", nargs="*")
    run.add_argument("-p", nargs=2, action="append", default=[])
    run.add_argument("--out", type=Path)
    options = parser.parse_args(arguments)
    from cascadelib.running import compendium
    from cascadelib.running.execution import NotebookError

    try:
        compendium.run(options.names, options.p, options.out)
    except (InputError, NotebookError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0
