"""Every measurement in turn: ``python -m benchmarks [--data PATH]``."""

import argparse
import subprocess
import sys
from importlib.util import find_spec

WITH_DATA = ["pathway", "link_stability", "tree_speed", "tree_accuracy", "prediction_accuracy"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", metavar="PATH", help="the folder of outside data")
data = parser.parse_args().data
for name in ["peers", "waiting", "scaling", "false_discoveries", *WITH_DATA]:
    print(f"\n# {name}\n", flush=True)
    if name == "peers" and not (find_spec("caspo") and find_spec("corneto")):
        print('Skipped. Install the peers with: pip install -e ".[peers]"')
        continue
    options = ["--data", data] if data and name in WITH_DATA else []
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
