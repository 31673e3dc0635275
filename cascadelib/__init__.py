"""Networks and decision trees for cell-signalling data. Each name loads on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "BooleanLinear": "eduati.model",
    "CombinationModel": "combination.model",
    "CostTree": "trees.cost_tree",
    "Declaration": "files.declaration",
    "InputError": "errors",
    "NoiseModel": "experiment.noise",
    "PathwayModel": "pathway.model",
    "SignalResponse": "trees.study",
    "SignedNetwork": "discovery.model",
    "compare_networks": "discovery.comparison",
    "cross_validate": "combination.validation",
    "prior_status": "discovery.prior",
    "read_conditions": "files.wanted",
    "read_measurements": "files.measurements",
    "read_midas": "files.perturbations",
    "read_perturbations": "files.perturbations",
    "read_sif": "files.sif",
    "read_table": "files.table",
    "write_graphml": "files.graphml",
    "write_midas": "files.midas",
    "write_sbml": "files.sbml",
    "write_sif": "files.sif",
}
_SUBMODULES = ["datasets", "plots"]
__all__ = [*_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
