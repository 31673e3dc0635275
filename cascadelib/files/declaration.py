"""What a user says about an experiment's file. It imports nothing heavy, for the command's sake."""

import json
import os
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from cascadelib.errors import InputError

SCALES = ("intensity", "fold", "log2", "log10", "ln", "difference")
Names = tuple[str, ...]
_SEVERAL = dict(nargs="+", action="extend")
_ADDING = ("stimuli", "inhibitors", "knockouts", "measured", "ignore", "control", "blank")


def _names(purpose: str, metavar: str = "COL") -> Any:
    return field(default=(), metadata=dict(help=purpose, metavar=metavar, **_SEVERAL))


def _pairs(purpose: str, metavar: str) -> Any:
    return field(default_factory=dict, metadata=dict(help=purpose, metavar=metavar, **_SEVERAL))


def _one(purpose: str, **shape: Any) -> Any:
    return field(default=None, metadata=dict(help=purpose, **shape))


def _column(purpose: str) -> Any:
    """Its option takes one name at a time, so that the file's name may follow it."""
    return field(default=(), metadata=dict(help=purpose, metavar="COL", action="append"))


@dataclass(frozen=True)
class Declaration:
    """How an experiment's file is to be read. Whatever is left empty is undeclared.

    Each field is also a keyword of the readers, a key of a TOML file and, with hyphens, an option
    of the commands, whose ``--help`` explains it. Fields of columns and labels take one name or
    several. ``targets``, ``sites`` and ``dose_of`` take a dict, or strings like ``"A=B"``.
    """

    # A field's metadata are the keywords of its argparse option.
    stimuli: Names = _names("columns of stimuli, or single stimuli by name")
    inhibitors: Names = _names("columns of inhibitors, or single inhibitors by name")
    knockouts: Names = _names("columns of knock-outs or knock-downs, or single ones by name")
    treatments: Names = _names("columns of both kinds, where a trailing i marks an inhibitor")
    dose: Names = _column("a column of doses; for a tree, the numeric cue")
    time: Names = _column("the column of times")
    plate: Names = _column("the plate, gel or batch")
    replicate: Names = _column("the repeat, blot or animal")
    well: Names = _column("the well or sample, which ties a long table's rows together")
    cell_line_column: Names = _column("the column of cell lines, which are kept apart")
    readout: Names = _column("in a long table, the column that names the readouts")
    value: Names = _names("in a long table, the columns of values")
    measured: Names = _names("columns of readouts, even if they look like doses or labels")
    signals: Names = _names("the only readouts to use (default: all that were measured)")
    response: Names = _column("what a tree predicts; repeat for several")
    group: Names = _column("a categorical cue, such as drug or ligand")
    ignore: Names = _names("columns to leave out")
    control: Names = _names("labels that mean no treatment, beside DMSO, PBS and such", "LABEL")
    blank: Names = _names("labels of wells that hold only background", "LABEL")
    dose_of: Mapping[str, str] = _pairs("the column of names that a dose belongs to", "DOSE=COL")
    targets: Mapping[str, str] = _pairs("the protein that each drug acts on", "DRUG=PROTEIN")
    sites: Mapping[str, str] = _pairs("the protein that each readout is of", "READOUT=PROTEIN")
    scale: str | None = _one("what the values are; z-scores are differences", choices=SCALES)
    cell_line: str | None = _one("read this cell line alone", metavar="NAME")
    sheet: str | int | None = _one("the sheet of a workbook", metavar="NAME")
    decimal: str | None = _one("the decimal mark", choices=("point", "comma"))
    flagged: str | None = _one("how to read *1.5 or <LOD", choices=("number", "missing"))
    hidden: str | None = _one("what to do with a workbook's hidden rows", choices=("skip", "read"))
    each_file: str | None = _one(
        "what each of several files is (default plate)", choices=("plate", "cell_line", "part")
    )

    def __post_init__(self) -> None:
        for spec in fields(self):
            given, choices = getattr(self, spec.name), spec.metadata.get("choices")
            if spec.default == ():
                given = _as_names(given)
            elif spec.default is not None:
                given = _as_pairs(spec.name, given)
            elif given is not None and not (spec.name == "sheet" and isinstance(given, int)):
                given = str(given) or None
            if choices and given not in (None, *choices):
                raise InputError(f"{spec.name} cannot be {given!r}. Use {', '.join(choices)}.")
            object.__setattr__(self, spec.name, given)

    @classmethod
    def of(cls, source: Any = None, /, **declared: Any) -> "Declaration":
        """A declaration from ``source``, with the keywords that are not empty laid over it.

        ``source`` is a Declaration, a dict, the path of a TOML file, or a table from one of the
        readers, which gives how that table was read. A name that a keyword gives a new part
        loses its old one.
        """
        old, new = cls._checked(_stated_in(source)).stated(), cls._checked(declared).stated()
        moved = {name for word in (*ROLES, "control", "blank") for name in new.get(word, ())}
        for word, before in old.items():
            if isinstance(before, dict):
                new[word] = before | new.get(word, {})
            elif isinstance(before, list):
                kept = [name for name in before if name not in moved]
                new[word] = kept + new.get(word, []) if word in _ADDING else new.get(word, kept)
        return cls(**old | new)

    @classmethod
    def _checked(cls, stated: Mapping[str, Any]) -> "Declaration":
        stated = {word.replace("-", "_"): given for word, given in stated.items()}
        words = [spec.name for spec in fields(cls)]
        for word in stated.keys() - words:
            raise InputError(f"{word!r} cannot be declared. Choose from: {', '.join(words)}.")
        return cls(**stated)

    def stated(self) -> dict[str, Any]:
        """The fields that are not empty, as plain lists, dicts and strings."""
        filled = {word: given for word, given in vars(self).items() if given or given == 0}
        return {word: list(x) if isinstance(x, tuple) else x for word, x in filled.items()}

    def to_toml(self) -> str:
        """The text of a file that ``declaration=`` and ``--declaration`` read."""
        return "".join(
            f"{word} = {json.dumps(given, ensure_ascii=False, separators=(', ', ' = '))}\n"
            for word, given in self.stated().items()
        )

    def save(self, path: str | Path) -> None:
        """Write the declaration to ``path`` as TOML, for use with the next plate."""
        Path(path).write_text(self.to_toml(), encoding="utf-8", newline="")


ROLES = tuple(spec.name for spec in fields(Declaration) if spec.metadata.get("metavar") == "COL")


def option(word: str, *values: object) -> str:
    """A declaration as it is typed after a command, for messages."""
    return " ".join([f"--{word.replace('_', '-')}", *(shlex.quote(str(x)) for x in values)])


def _as_names(given: Any) -> Names:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    names = given if is_several else [given]
    return tuple(dict.fromkeys(str(name) for name in names if name is not None and name != ""))


def _as_pairs(word: str, given: Any) -> dict[str, str]:
    is_dict = isinstance(given, Mapping)
    pairs = given.items() if is_dict else [pair.rpartition("=")[::2] for pair in _as_names(given)]
    if not all(name and other and isinstance(other, str) for name, other in pairs):
        raise InputError(f"{word} takes pairs of names, as in Trametinib=MEK, and not {given!r}.")
    return {str(name).strip(): other.strip() for name, other in pairs}


def _stated_in(source: Any) -> Mapping[str, Any]:
    if isinstance(source, Declaration):
        return source.stated()
    if hasattr(source, "attrs"):
        return tomllib.loads(source.attrs.get("declaration", ""))
    if not source or not isinstance(source, str | os.PathLike):
        return dict(source or {})
    try:
        return tomllib.loads(Path(source).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"The declaration {source} cannot be read ({error}). "
            'It is UTF-8 text with lines such as: stimuli = ["ligand"]'
        ) from None
