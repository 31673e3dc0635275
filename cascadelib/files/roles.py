"""What a plain table's column holds, judged by its header."""

import re

_UNIT = r"( (in )?(s|sec|mins?|minutes|h|hrs?|hours|d|days|au|[pnuμm]?[mg]( [muμ]?l)?))?"
_DOSE = r"doses?|dosage|conc|concentration"
_HEADERS = {
    "cell line": r"cell ?(line|type)s?|line",
    "time": r"times?( ?points?)?|t|mins?|minutes|hours?|hrs?|duration"
    r"|(\w+ation|treatment|exposure|elapsed) time|time (after|post|since|of) .*",
    "stimulus": r"stim(ul(us|i|ation|ant))?|ligands?|cytokines?|growth ?factors?|cues?|agonists?",
    "inhibitor": r"inh(ib(itors?|ition)?)?|drugs?|compounds?|antagonists?|sirna|knock ?down",
    "treatment": r"treatments?|conditions?|perturbations?",
    "dose": _DOSE,
    "readout": r"read ?outs?|signals?|(phospho ?)?proteins?|analytes?|targets?|antibody|markers?"
    r"|variable|(phospho ?)?site|genes?|measure",
    "value": r"values?|(signal |band )?intensity|[mr]?fi|levels?|measurements?|abundance|readings?",
    "replicate": r"((bio(logical)?|tech(nical)?) ?)?rep(l|licates?|eat)?|blot|gel|batch|plate|run"
    r"|exp(eriment)?|donor|patient|mouse|animal|subject",
    "label": r"id|sample|well|lane|row|col(umn)?|index|barcode|name|label|file|date|operator|user"
    r"|units?|(\w+ )+(id|units?|date)",
    "note": r"(\w+ )?(notes?|comments?|remarks?)|description|annotations?|qc|flag|status",
    "spread": r"(.* )?(sd|sem|se|std|stdev|stderr|cv|error)|n",
}
_ROLES = {
    role: re.compile(rf"(?:{words})( ?(names?|no|nr|number|id))?( ?\d+| [a-d])?{_UNIT}")
    for role, words in _HEADERS.items()
}
_DOSE_OF = re.compile(rf"(?i)(.+?)[\W_]+(?:{_DOSE})(?![a-z]).*|(?:{_DOSE})[\W_]+(?:of )?(.+)")

NAMES = ("stimulus", "inhibitor", "treatment")
ASIDES = ("replicate", "label", "note", "spread")


def role(header: str) -> str:
    """A key of the table above, or "" for a name of the user's own, such as a protein."""
    words = " ".join(re.findall(r"[^\W_]+", without_unit(header).casefold()))
    if re.fullmatch(r"[a-z]+\d+", words) and header.isupper() and words[:3] not in ("rep", "dos"):
        return ""  # ID1, CV2 and T308 are proteins or sites
    found = next((name for name, pattern in _ROLES.items() if pattern.fullmatch(words)), "")
    return found or ("dose" if _DOSE_OF.fullmatch(header) else "")


def without_unit(header: str) -> str:
    """``EGF`` for ``EGF (ng/ml)``."""
    return re.sub(r"\s*[(\[][^()\[\]]*[)\]]$", "", header) or header


def dosed(header: str) -> str:
    """What a dose column is the dose of: ``ligand`` for ``ligand dose``, "" for ``dose_uM``."""
    found = _DOSE_OF.fullmatch(without_unit(header))
    name = (found[1] or found[2]) if found else ""
    return (
        ""
        if re.fullmatch(rf"( \d+)?{_UNIT}", " " + re.sub(r"[\W_]+", " ", name.casefold()))
        else name
    )
