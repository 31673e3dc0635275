"""Where the bundled data and notebooks are: inside an installed package, or beside a checkout's."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
IS_CHECKOUT = not (_PACKAGE / "notebooks").is_dir()
ROOT = _PACKAGE.parent if IS_CHECKOUT else _PACKAGE
DATA = ROOT / "data"
"""The folder of the bundled tables."""
NOTEBOOKS = ROOT / "notebooks"
