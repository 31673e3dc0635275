"""Redraw docs/report.png, a report on the DREAM4 training set: ``python docs/screenshot.py``."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from cascadelib import resources

# The findings in one column, and beside them the data and the links.
LAYOUT = """
body { max-width: none; margin: 1rem; display: grid; grid-template-columns: 1fr 1fr; gap: 0 2.5rem }
body > *, #the-responses > p, #links > p, #links ul, .dt-length { display: none !important }
h1, #findings, #the-responses, #links { display: block !important; min-width: 0 }
h1 { grid-column: span 2; margin: 0 }
h2 { margin-top: 1rem }
#findings { grid-row: span 2 }
img { max-height: 27rem }
"""

with tempfile.TemporaryDirectory() as out, sync_playwright() as playwright:
    data = resources.DATA / "dream4_train.csv"
    subprocess.run([sys.executable, "-m", "cascadelib", "network", data, "--out", out], check=True)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1500, "height": 600})
    page.goto(Path(out, "report.html").as_uri())
    page.add_style_tag(content=LAYOUT)
    page.screenshot(path=Path(__file__).with_name("report.png"), full_page=True)
