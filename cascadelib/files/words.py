"""The field's words: what a header or a label means wherever it stands."""

import re
from functools import lru_cache
from typing import NamedTuple

_UNIT = r"( (in )?(s|sec|mins?|minutes|h|hrs?|hours|d|days|au|[pnuμm]?[mg]( [muμ]?l)?))?"
_DOSE = r"doses?|dosage|conc|concentration"
_HEADERS = {
    "cell_line_column": r"cell ?(line|type)s?|line",
    "time": r"times?( ?points?)?|t|mins?|minutes|hours?|hrs?|duration"
    r"|(\w+ation|treatment|exposure|elapsed) time|time (after|post|since|of) .*",
    "stimuli": r"stim(ul(us|i|ation|ants?|ators?))?|ligands?|cytokines?|growth ?factors?|cues?"
    r"|agonists?",
    "inhibitors": r"inh(ib(itors?|ition)?)?|drugs?|compounds?|antagonists?",
    "knockouts": r"(si|sh|sg)rnas?|rnai|crispr|knock ?(down|out)s?|ko",
    "treatments": r"treatments?|conditions?|perturbations?",
    "dose": _DOSE,
    "readout": r"read ?outs?|signals?|(phospho ?)?proteins?|analytes?|targets?|antibody|markers?"
    r"|variable|(phospho ?)?site|genes?|measure",
    "value": r"values?|(signal |band )?intensity|[mr]?fi|levels?|measurements?|abundance|readings?",
    "plate": r"plate|blot|gel|membrane|batch|run|exp(eriment)?",
    "replicate": r"((bio(logical)?|tech(nical)?) ?)?rep(l|licates?|eat)?|donor|patient|mouse"
    r"|animal|subject",
    "well": r"id|sample|well|lane|row|col(umn)?|location|position|index|barcode|name|label"
    r"|(\w+ )+id",
    "ignore": r"(\w+ )?(notes?|comments?|remarks?|units?|date)|description|annotations?|qc|flag"
    r"|status|file|operator|user|bead ?counts?|total events"
    r"|(.* )?(sd|sem|se|std|stdev|stderr|cv|error)|n",
}
_ROLE = re.compile(
    "(?:{})".format("|".join(f"(?P<{role}>{words})" for role, words in _HEADERS.items()))
    + rf"( ?(names?|no|nr|number|id))?( ?\d+| [a-d])?{_UNIT}"
)
_DOSE_OF = re.compile(rf"(?i)(.+?)[\W_]+(?:{_DOSE})(?![a-z]).*|(?:{_DOSE})[\W_]+(?:of )?(.+)")
_UNHEADED = re.compile(r"column \d+")
_MIDAS = re.compile(r"(?is)(TR|DA|DV|ID)\s*:\s*(.*)")
_MIDAS_KINDS = ("cell_line_column", "stimuli", "inhibitors")

ASIDES = ("plate", "replicate", "well", "ignore")
NO_LINE = "unnamed"
BEAD = re.compile(r"(?<=\S)\s*\(\d{1,3}\)$")
BLANK = re.compile(r"(?i)(blank|background|bkg|no[ _-]cells?)s?([ _-]?(\d+|wells?))?")
CONTROL = re.compile(
    r"(?!NO$)(?i:|[-–—0]|none|nan|n/a|null|no|mock|basal|baseline|un(treated|stim\w*)"
    r"|(neg(ative)?|vehicle|dmso|untreated|si|sh|sg)?[ _-]?(control|ctr?l)"
    r"|([\d.,]+ ?% ?)?(dmso|bsa|pbs)|veh(icle)?|medi(um|a)|water|h2o|saline"
    r"|wt|wild[ _-]?type|parental|empty vector|(si|sh|sg)?[ _-]?(scr(ambled?)?|non-?targeting|ntc)"
    r"|s[ihg][ _-]?(nt|nc|gfp|luc)|no[ _-]?(cyto|lig|inh|stim|drug|treat|pep)\w*)|[Nn]o[ _]\w+"
)
SWITCHES = {
    **dict.fromkeys(["+", "x", "y", "yes", "true", "on", "✓"], "1"),
    **dict.fromkeys(["-", "–", "n", "no", "false", "off"], "0"),
}
_INHIBITOR = re.compile(
    r"(.+?)(?:[ _-]?(?i:inhibitor)|[ _-](?i:inh(?:ib)?)|[ _-]?i|(?<=\w\w[A-HJ-Z\d])(?<!IGF)I)"
)
_DOUBTFUL_I = re.compile(r".*(I|[a-z]{5}i)")  # MTORI or TGFBI; rictori or H. pylori
_KNOCKED = re.compile(
    r"(?:s[ihg][ _-]?(?=[A-Z])|Δ)(.+)|(.+?)(?:[ _-](?i:k[od]|knock-?(?:out|down)|s[ih]rna)| ?-/-)"
)
# Nothing parts inside brackets; nor does an ion's charge, a closing plus or the comma in 1,25-D3.
_AND = re.compile(
    r"(?:(?<!Ca2|Mg2|Zn2|Mn2|Cu2|Fe2|Fe3)\+(?=\s*\w)|[;&]|(?<!\d),|,(?![\d,]*\d'?[- ])| and )"
    r"(?![^(\[]*[)\]])"
)
_DOSE_AFTER = re.compile(r"(.+?)\s*[@|]\s*(\d*\.?\d+(?:e[+-]?\d+)?)")


class Treatment(NamedTuple):
    """One stimulus or inhibitor. A kind of "" is in doubt, and a dose of None was not stated."""

    kind: str
    name: str
    dose: float | None = None


@lru_cache(maxsize=65536)
def header_role(header: str) -> str:
    """The declaration's word for a column, or "" for a name of the user's own, as a protein's."""
    words = " ".join(re.findall(r"[^\W_]+", without_unit(header).casefold()))
    if (
        re.fullmatch(r"[A-Z]{1,3}\d+", header)
        and header[:3] != "REP"
        or _UNHEADED.fullmatch(header)
    ):
        return ""  # ID1, CV2 and T308 are proteins or sites
    if found := _ROLE.fullmatch(words):
        return next(role for role in _HEADERS if found[role])
    return "dose" if _DOSE_OF.fullmatch(header) else ""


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
    is_bare = found and re.fullmatch(rf"( \d+)?{_UNIT}", spaced)
    return "" if is_bare or re.fullmatch(rf" ({_DOSE}) ?\d*", spaced) else name


def parts(cell: str) -> list[tuple[str, float | None]]:
    """The names in ``EGF@100 + MEKi``, each with its dose if it has one."""
    names = [(name, _DOSE_AFTER.fullmatch(name)) for name in map(str.strip, _AND.split(cell))]
    return [(found[1], float(found[2])) if found else (name, None) for name, found in names if name]


def knocked(name: str) -> str:
    """The protein that ``siPTEN`` or ``PTEN KO`` removes, or "" for any other name."""
    found = _KNOCKED.fullmatch(name)
    return (found[1] or found[2]) if found else ""


def treatment(name: str, kind: str = "") -> Treatment:
    """Name an inhibitor by its target. With no kind given, a trailing i marks one."""
    found = None if name.lower().endswith("coli") or knocked(name) else _INHIBITOR.fullmatch(name)
    if not kind and not (found and _DOUBTFUL_I.fullmatch(name)):
        kind = "inhibitors" if found or knocked(name) else "stimuli"
    # The tidy table reserves two signs, and Ca2+ must stay one name.
    name = " ".join((found[1] if found and kind == "inhibitors" else name).split())
    return Treatment(kind, name.replace("+", "⁺").replace("@", "(at)"))
