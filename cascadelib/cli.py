"""The ``cascadelib`` command. Nothing heavy is imported until a command runs."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cascadelib.errors import InputError, NotebookError

STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
EXAMPLES = {
    "run": [
        "cascadelib run --out compendium",
        "cascadelib run eduati2010/03 -p k 3 --out stricter",
    ],
    "network": [
        "cascadelib network plate.csv --out results",
        "cascadelib network plate.xlsx --out results --prior known.sif --predict wanted.csv",
    ],
    "tree": [
        "cascadelib tree blots.csv --out results --response speed --dose fibronectin \\\n"
        "      --group EGF --replicate blot",
        "cascadelib tree screen.xlsx --out results --response viability",
    ],
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    for number in STOPS:
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # under nohup
            signal.signal(number, _interrupt)
    try:
        _dispatch(**options)
    except (InputError, NotebookError, OSError) as error:
        print(f"cascadelib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("cascadelib: interrupted. Nothing is half-written.", file=sys.stderr)
        return 130
    return 0


def _dispatch(command: str, **options: Any) -> None:
    # nbformat's validator would load this optional URL grammar, which takes over a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if command == "run":
        from cascadelib.running import compendium

        compendium.run(**options)
        return
    from cascadelib.running import report

    out = options.pop("out")
    files = {name: value for name, value in options.items() if isinstance(value, Path)}
    settings = {k: value for k, value in options.items() if k not in files and value is not None}
    report.run(command, files, settings, out)


def _interrupt(*_: Any) -> None:
    """Stop once. A second signal would cut the cleaning up short."""
    for number in STOPS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def _parser() -> argparse.ArgumentParser:
    def documented(examples: list[str]) -> dict[str, Any]:
        epilog = "examples:\n  " + "\n  ".join(examples)
        return {"epilog": epilog, "formatter_class": argparse.RawDescriptionHelpFormatter}

    parser = argparse.ArgumentParser(
        prog="cascadelib",
        description="Networks and decision trees from cell-signalling data.",
        **documented([examples[0] for examples in EXAMPLES.values()]),
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose, add_options in [
        ("run", "run the compendium's notebooks and regenerate their figures", _run_options),
        (
            "network",
            "infer a network from perturbations and predict combinations",
            _network_options,
        ),
        ("tree", "learn a decision tree from signals to a response", _tree_options),
    ]:
        add_options(
            commands.add_parser(
                name, help=purpose, description=purpose, **documented(EXAMPLES[name])
            )
        )
    return parser


def _run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a folder, or part of a notebook's name")
    add(
        "-p",
        dest="overrides",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="change a parameter; the results then go to --out, or to runs/",
    )
    add("--out", type=Path, metavar="DIR", help="a new or empty folder for the results")


def _report_options(parser: argparse.ArgumentParser, formats: str) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help=f"{formats}, as CSV, TSV or Excel")
    add("--out", type=Path, metavar="DIR", required=True, help="a new or empty folder")
    add("--cell-line", metavar="NAME", help="analyse this cell line alone")
    add("--seed", type=int, metavar="N", help="seed of the random numbers (default 0)")


def _network_options(parser: argparse.ArgumentParser) -> None:
    _report_options(parser, "MIDAS, or a long or wide table")
    add = parser.add_argument
    add("--predict", type=Path, metavar="FILE", help="conditions (default: the unmeasured pairs)")
    add("--prior", type=Path, metavar="FILE.sif", help="mark links as known or new")
    add("--fdr", type=float, metavar="RATE", help="false discovery rate of links (default 0.05)")
    add("--k", type=float, help="a fixed threshold in standard deviations, in place of --fdr")
    add("--test", choices=["peak", "area"], help="how a time course is scored (default peak)")
    add(
        "--unsigned",
        dest="signed",
        action="store_false",
        default=None,
        help="only stimuli that raise and inhibitors that lower, as in the paper",
    )
    add(
        "--noise",
        nargs=2,
        type=float,
        metavar=("SD", "CV"),
        help="the assay's noise, such as 300 0.08 (default: estimated from the data)",
    )


def _tree_options(parser: argparse.ArgumentParser) -> None:
    _report_options(parser, "a long or wide table")
    add = parser.add_argument
    add("--response", metavar="COL", action="append", required=True, help="repeat for several")
    add("--dose", metavar="COL", help="a numeric cue, such as dose or time")
    add("--group", metavar="COL", help="a categorical cue, such as drug or ligand")
    add("--replicate", metavar="COL", help="the blot, gel or repeat")
    add("--signals", metavar="COL", nargs="+", help="default: every other column of measurements")
    add("--loading-control", metavar="COL", help="divide each lane's signals by this column")
    add("--response-is-band", action=argparse.BooleanOptionalAction, help="divide it too, or not")
    add("--logged", action="store_true", default=None, help="the values are logarithms already")
    add(
        "--qc-alpha", type=float, metavar="P", help="drop aberrant replicates, as the paper at 0.05"
    )
    add("--predict", type=Path, metavar="FILE", help="new measurements to classify")
    add("--classes", type=int, metavar="N", help="classes of a numeric response (default 3)")
    add("--hold-out", choices=["group", "dose", "condition"], help="what validation leaves out")
    add("--permutations", type=int, metavar="N", help="shuffles for a p-value (default none)")
