"""The ``cascadelib`` command. Nothing heavy is imported until a command runs."""

import argparse
import signal
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from cascadelib.errors import InputError, NotebookError
from cascadelib.files.declaration import ROLES, Declaration, option

STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
EXAMPLES = {
    "run": [
        "cascadelib run --out compendium",
        "cascadelib run eduati2010/03 -p k 3 --out stricter",
    ],
    "network": [
        "cascadelib network plate.csv --out results",
        "cascadelib network plate.xlsx --out results --prior known.sif --predict wanted.csv",
        "cascadelib network day1.csv day2.csv --out results --targets Trametinib=MEK",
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
    from cascadelib.running import template

    out = options.pop("out")
    given = {name: value for name, value in options.items() if value is not None}
    # One file or one column reads better in the notebook as a name than as a list.
    single = {word: x[0] for word, x in given.items() if word in ("file", *ROLES) and len(x) == 1}
    if "classes" in given:
        given["classes"] = _classes(given["classes"])
    template.run(command, given | single, out)


def _classes(words: list[str]) -> int | list[float] | list[str]:
    """One whole number counts the classes, other numbers bound them, and words name them."""
    try:
        return int(words[0]) if len(words) == 1 and words[0].isdigit() else [*map(float, words)]
    except ValueError:
        return words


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
    add("file", nargs="+", metavar="FILE", help=f"{formats}; several files make one experiment")
    add("--out", type=Path, metavar="DIR", required=True, help="a new or empty folder")
    add("--jobs", type=int, metavar="N", help="cell lines to work on at once (default: all cores)")
    add("--seed", type=int, metavar="N", help="seed of the random numbers (default 0)")
    add = parser.add_argument_group("how to read the file").add_argument
    add("--declaration", metavar="FILE.toml", help="these options in a file, as each run writes")
    for spec in fields(Declaration):
        add(option(spec.name), **spec.metadata)
    add("--logged", dest="scale", action="store_const", const="log2", help="as --scale log2")
    parser.usage = "%(prog)s FILE [FILE ...] --out DIR [options]"


def _network_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the analysis").add_argument
    _report_options(parser, "MIDAS, or a long or wide table, as CSV, TSV or Excel")
    add("--predict", metavar="FILE", help="conditions (default: the unmeasured pairs)")
    add("--prior", metavar="FILE.sif", help="a pathway to fit, and to mark links as known or new")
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
    add = parser.add_argument_group("the analysis").add_argument
    _report_options(parser, "a long or wide table, as CSV, TSV or Excel")
    add("--loading-control", metavar="COL", help="divide each lane's signals by this column")
    add("--response-is-band", action=argparse.BooleanOptionalAction, help="divide it too, or not")
    add("--response-time", type=float, metavar="T", help="with --time (default: the last)")
    add(
        "--qc-alpha", type=float, metavar="P", help="drop aberrant replicates, as the paper at 0.05"
    )
    add("--predict", metavar="FILE", help="new measurements to classify")
    add("--classes", nargs="+", metavar="X", help="how many (default 3), their boundaries or names")
    add("--max-depth", type=int, metavar="N", help="the most splits in one rule (default 4)")
    add("--min-conditions", type=int, metavar="N", help="the fewest under one rule (default 2)")
    add("--hold-out", choices=["group", "dose", "condition"], help="what validation leaves out")
    add("--permutations", type=int, metavar="N", help="shuffles for a p-value (default none)")
