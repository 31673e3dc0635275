"""What all our models share: scikit-learn's cloning and repr, and one error before ``fit``."""

from typing import TYPE_CHECKING, Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from cascadelib.errors import InputError


class NotFitted(InputError, NotFittedError):
    """A model was asked for a result before ``fit``."""


class Model(BaseEstimator):
    """``__init__`` only stores settings. ``fit`` checks them, and names results ``like_this_``."""

    def __sklearn_is_fitted__(self) -> bool:
        return any(_is_result(name) for name in vars(self))

    def _missing(self, name: str) -> Any:
        """Every method reads a result sooner or later, so this one check serves them all."""
        kind = type(self).__name__
        if _is_result(name) and not self.__sklearn_is_fitted__():
            raise NotFitted(f"This {kind} is not fitted yet. Call fit first.")
        raise AttributeError(f"{kind!r} object has no attribute {name!r}")

    if not TYPE_CHECKING:  # or mypy would accept any misspelt attribute
        __getattr__ = _missing


def _is_result(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
