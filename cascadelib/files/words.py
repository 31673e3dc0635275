"""The field's words: what a header or a label means wherever it stands."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cascadelib.files.numbers import UNITS, holds_numbers

_UNIT = r"( (in )?(s|sec|mins?|minutes|h|hrs?|hours|d|days|au|[pnuμm]?[mg]( [muμ]?l)?))?"
_DOSE = r"doses?|dosage|conc|concentration"
_TAG = r"( ?\d+| [a-dr]| row| col)"  # tells the two drugs of a matrix apart
_HEADERS = {
    "cell_line_column": r"cell ?(line|type)s?|line",
    "time": r"times?( ?points?)?|tp?|mins?|minutes|hours?|hrs?|duration"
    r"|(\w+ation|\w*treatment|exposure|elapsed) time|time (after|post|since|of) .*",
    "stimuli": r"stim(ul(us|i|ation|ants?|ators?))?|ligands?|cytokines?|growth ?factors?|cues?"
    r"|agonists?",
    "inhibitors": r"inh(ib(itors?|ition)?)?|drugs?|compounds?|antagonists?",
    "knockouts": r"(si|sh|sg)rnas?|rnai|crispr|knock ?(down|out)s?|ko",
    "treatments": r"((pre|co) ?)?treatments?|conditions?|perturbations?",
    "dose": rf"{_DOSE}|amount|[pnuμ](m|g m?l)",
    "readout": r"read ?outs?|signals?|(phospho ?)?proteins?|analytes?|targets?|antibody|markers?"
    r"|variable|(phospho ?)?site|genes?|measure",
    "value": r"values?|(signal |band )?intensity|[mr]?fi|levels?|measurements?|abundance|readings?",
    "plate": r"plate|blot|gel|membrane|batch|run|exp(eriment)?",
    "replicate": r"((bio(logical)?|tech(nical)?) ?)?rep(l|licates?|eat)?|donor|patient|mouse"
    r"|animal|subject",
    "well": r"id|sample|well|lane|row|col(umn)?|location|position|index|name|label"
    r"|(\w+ )+id|(pair|row|well) ?index",
    "ignore": r"(\w+ )?(notes?|comments?|remarks?|units?|date)|description|annotations?|qc|flag"
    r"|status|file|operator|user|bead ?counts?|total events"
    r"|(.* )?(sd|sem|se|std|stdev|stderr|cv|error)|n",
}
_ROLE = re.compile(
    "(?:{})".format("|".join(f"(?P<{role}>{words})" for role, words in _HEADERS.items()))
    + rf"( ?(names?|no|nr|number|id))?{_TAG}?{_UNIT}"
)
_DOSE_OF = re.compile(rf"(?i)(.+?)[\W_]+(?:{_DOSE})(?![a-z]).*|(?:{_DOSE})[\W_]+(?:of )?(.+)")
_MEASURE = re.compile(rf"(?i)(?<=\d) ?({'|'.join(UNITS)}|%|x|gy|[pnuμmk]?(g|i?u|mol|pa)(/\w+)?)$")
_MIDAS = re.compile(r"(?is)(TR|DA|DV|ID)\s*:\s*(.*)")
_MIDAS_KINDS = ("cell_line_column", "stimuli", "inhibitors")

ASIDES = ("plate", "replicate", "well", "ignore")
BEAD = re.compile(r"(?<=\S)\s*\(\d{1,3}\)$")
BLANK = re.compile(
    r"(?i)(blank|background|bkg|no[ _-]cell|empty well|lysis buffer)s?([ _-]?(\d+|wells?))?\.?"
)
STANDARD = re.compile(r"(?i)(std|standard|calibrator)[ _-]?\d+")
MAY_BE_CONTROL = re.compile(r"(?i)nt|nc|con|neg|etoh|ethanol|buffer|empty|starved|serum[ -]free")
DRUG = re.compile(r"(?i)\w{4,}(ib|mab|limus)|rapamycin|wortmannin")  # by their generic names
REPEAT = re.compile(r"(?i)[ _.-]rep(licate)?[ _]?\d+$")
_NONE = (
    r"(none|unlabelled|mock|basal|baseline|(un|no[nt][ _-]?)(treated|stim\w*)|ut|w/o"
    r"|(neg(ative)?|s[ihg])?[ _-]?(control|ctr?l|ctr(?!\d))\d*"
    r"|dmso|bsa|pbs|veh(icle)?|medi(um|a)|water|h2o|saline|wt|wild[ _-]?type|parental"
    r"|empty vector|(s[ihg])?[ _-]?(scr(ambled?)?|non-?targeting|ntc)|s[ihg][ _-]?(nt|nc|gfp|luc)"
    r"|sg[ _-]?(aavs1|rosa26|lacz)|(without|w/o) \w+"
    r"|no[ _-]?(cyto|lig|inh|stim|drug|treat|pep)\w*)"
)
CONTROL = re.compile(  # also 0.1% DMSO, Vehicle (PBS) and Control 2; NO is nitric oxide
    rf"(?i:|[-–—0]|nan|n/a|null|([\d.,]+ ?% ?)?{_NONE}"
    rf"([ _(/-]+({_NONE}|[\d.,]+ ?%|\d+|only|alone|s[ih]rna)\)?)*\.?)|[Nn]o([ _]\w+)?"
)
SWITCHES = {
    **dict.fromkeys(["+", "x", "y", "yes", "true", "on", "✓"], "1"),
    **dict.fromkeys(["-", "–", "n", "no", "false", "off"], "0"),
}
_INHIBITOR = re.compile(
    r"(.+?)(?:[ _-]?(?i:inhibitor)|[ _-](?i:inh(?:ib)?)|[ _-]?i|(?<=\w\w[A-HJ-Z\d])(?<!IGF)I)"
)
_KNOCKED = re.compile(
    r"(?:s[ihg][ _-]?(?=[A-Z])|Δ)(.+)|(.+?)(?:[ _-](?i:k[od]|knock-?(?:out|down)|s[ih]rna)| ?-/-)"
)
# Nothing parts inside brackets; nor does an ion's charge, a closing plus or the comma in 1,25-D3.
_AND = re.compile(
    r"(?:(?<!Ca2|Mg2|Zn2|Mn2|Cu2|Fe2|Fe3)\+(?=\s*\w)|[;&]|(?<!\d),|,(?![\d,]*\d'?[- ])| and )"
    r"(?![^(\[]*[)\]])"
)
_AMOUNT = r"(?P<dose>\d*\.?\d+(e[+-]?\d+)?)"
_MOLAR = r" ?(?P<unit>[pnuµμm](M|g/m[lL]))"
_DOSED = [  # EGF@100, and MEK@10i as MIDAS has it; EGF (100 ng/ml); 1 µM MEKi
    re.compile(rf"(?P<name>.+?)\s*[@|]\s*{_AMOUNT}({_MOLAR})?(?P<i>i?)"),
    re.compile(rf"(?P<name>.+?)[ _(]+{_AMOUNT}{_MOLAR}\)?(?P<i>)"),
    re.compile(rf"{_AMOUNT}{_MOLAR}[ _](?P<name>.+)(?P<i>)"),
]


class Treatment(NamedTuple):
    """One stimulus or inhibitor. A kind of "" is in doubt, and a dose of None was not stated."""

    kind: str
    name: str
    dose: float | None = None


@lru_cache(maxsize=65536)
def header_role(header: str) -> str:
    """The declaration's word for a column, or "" for a name of the user's own, as a protein's."""
    words = " ".join(re.findall(r"[^\W_]+", without_unit(header).casefold()))
    if re.fullmatch(r"(?!REP)[A-Z]{1,3}\d+|column \d+", header):
        return ""  # ID1, CV2 and T308 are proteins or sites, and column 1 had no header
    if found := _ROLE.fullmatch(words):
        return next(role for role in _HEADERS if found[role])
    return "dose" if _DOSE_OF.fullmatch(header) else ""


@lru_cache(maxsize=65536)
def midas_parts(header: str) -> tuple[str, str, str]:
    """The prefix, name and stated kind in ``TR:EGF:Stimuli``. A plain header has only a name."""
    if not (found := _MIDAS.fullmatch(header)):
        return "", header, ""
    prefix, text = found[1].upper(), found[2]
    name, colon, last = (part.strip() for part in text.rpartition(":"))
    kind = header_role(last) if prefix in ("TR", "ID") else ""
    is_stated = kind in _MIDAS_KINDS and (colon or kind == "cell_line_column")
    return (prefix, name, kind) if is_stated else (prefix, text, "")


def without_unit(header: str) -> str:
    """``EGF`` for ``EGF (ng/ml)`` or ``EGF_nM``."""
    return re.sub(r"\s*[(\[][^()\[\]]*[)\]]$|[_ ][pnuµμm](M|g[/_]m[lL])$", "", header) or header


def subject(header: str) -> str:
    """What a column is about: ``EGF`` for ``TR:EGF`` or ``EGF dose``, and "" for ``dose_uM``."""
    prefix, name, _ = midas_parts(header)
    if prefix:
        return name
    name = without_unit(header)
    if found := _DOSE_OF.fullmatch(name):
        name = found[1] or found[2]
    spaced = " " + re.sub(r"[\W_]+", " ", name.casefold())
    is_bare = re.fullmatch(_TAG + "?" + _UNIT, spaced) if found else header_role(name) == "dose"
    return "" if is_bare else name


def tag(header: str) -> str:
    """What ``Drug 2`` shares with ``conc2``, and ``drug_row`` with ``conc_r``."""
    found = re.search(rf"{_TAG}{_UNIT}$", without_unit(header).casefold().replace("_", " "))
    return re.sub(r" |ow|ol", "", found[1]) if found else ""


def parts(cell: str) -> list[str]:
    """The treatments in ``EGF@100 + MEKi``."""
    return [name for name in map(str.strip, _AND.split(cell)) if name]


def mixtures(cells: set[str]) -> dict[str, list[str]]:
    """The treatments in each label of a column, in the light of its other labels.

    Beside EGF, ``EGF_MEKi`` is two treatments and ``-EGF`` is none. Beside ``Ctrl_1`` and
    ``Ctrl_2``, ``EGF_2`` is a repeat of EGF.
    """
    numbered = {cell: re.fullmatch(r"(.+)[ _](\d)", cell) for cell in cells}
    repeats = {x[2] for x in numbered.values() if x and CONTROL.fullmatch(x[1])}
    are_repeats = {"1", "2"} <= repeats and all(x and x[2] in repeats for x in numbered.values())
    named = {
        c: parts(x[1] if x and are_repeats else REPEAT.sub("", c)) for c, x in numbered.items()
    }
    alone = {name.lstrip("+") for names in named.values() for name in names}

    def parted(name: str) -> list[str]:
        for gap in re.finditer(r"[ _/]+|^(?=[-+])", name):
            first, rest = name[: gap.start()], name[gap.end() :]
            is_known = rest.lstrip("+-") in alone or CONTROL.fullmatch(rest) and len(rest) > 1
            is_drug = DRUG.fullmatch(rest) or re.fullmatch(r"\w*[A-Z\d]i", rest)
            if (not first or first.lstrip("+") in alone) and (is_known or first and is_drug):
                kept = rest.lstrip("+") if rest[0] != "-" else ""
                return list(filter(None, [first.lstrip("+"), kept]))
        return [name]

    return {cell: [x for name in names for x in parted(name)] for cell, names in named.items()}


def line_mark(line: str) -> str:
    """A cell line's name as CellNOptR accepts it in a header."""
    return re.sub(r"\W", "_", line, flags=re.ASCII) or "unnamed"


def as_amount(cell: str) -> str:
    """A mark or a word for none as a number's text, and any other cell as it is."""
    is_none = CONTROL.fullmatch(cell) and cell.lower() not in ("", "nan", "n/a", "null")
    return SWITCHES.get(cell.lower(), "0" if is_none else cell)


def are_amounts(cells: np.ndarray) -> bool:
    """Whether a column holds marks, doses or times, and no names."""
    bare = {cell: _MEASURE.sub("", as_amount(cell)) for cell in set(cells)}
    return holds_numbers(np.array([bare[cell] for cell in cells], dtype=object))


def knocked(name: str) -> str:
    """The protein that ``siPTEN`` or ``PTEN KO`` removes, or "" for any other name."""
    found = _KNOCKED.fullmatch(name)
    return re.sub(r"( ?#|_)\d$", "", found[1] or found[2]) if found else ""


def name_and_dose(text: str) -> tuple[str, float | None]:
    """Part a name from the dose written into it. A dose with a unit becomes nM or ng/ml."""
    for found in filter(None, (pattern.fullmatch(text) for pattern in _DOSED)):
        size = UNITS[found["unit"].casefold()][1] * 1e9 if found["unit"] else 1
        return found["name"] + found["i"], float(f"{float(found['dose']) * size:.15g}")
    return re.sub(r"(?<=i)\.$", "", text), None


def treatment(text: str, kind: str = "") -> Treatment:
    """Read ``EGF@100`` or ``MEKi``. With no kind given, a trailing i marks an inhibitor."""
    name, dose = name_and_dose(text)
    is_whole = knocked(name) and not name.endswith("i") or name.lower().endswith(("coli", "pylori"))
    found = None if is_whole else _INHIBITOR.fullmatch(name)
    if not kind and not (found and name.endswith("I")):  # MTORI inhibits, but TGFBI is a protein
        kind = "inhibitors" if found or knocked(name) else "stimuli"
    name = " ".join((found[1] if found and kind == "inhibitors" else name).split())
    # The tidy table reserves two signs, and Ca2+ must stay one name.
    name = name.replace("+", "⁺").replace("@", "(at)")
    return Treatment(kind, name, dose)
