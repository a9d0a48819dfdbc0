"""Redraw the pictures of the manual: all of them, or those that are named.

python docs/pictures.py
python docs/pictures.py tutorial-search.png

The report's picture needs chromium. convergence.png runs a benchmark, which takes some minutes.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
BENCHMARK = DOCS.parent / "benchmarks" / "evaluations" / "run.py"
BROWSER = ["chromium", "--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1100,1260"]
# The pictures that a page's own code does not save.
COMMANDS = {
    "tutorial-report.png": [*BROWSER, "--screenshot=tutorial-report.png", "heat_sink.html"],
    "convergence.png": [sys.executable, BENCHMARK, "check", "--plot", "convergence.png"],
}


def redraw(page, pictures):
    code = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", "\n".join(code)], cwd=folder, check=True)
        for picture in pictures:
            if picture in COMMANDS:
                subprocess.run(COMMANDS[picture], cwd=folder, check=True)
            shutil.copyfile(Path(folder, picture), DOCS / picture)
            print("Redrew", picture)


if __name__ == "__main__":
    pages = [path.read_text(encoding="utf-8") for path in sorted(DOCS.glob("*.md"))]
    shown = {page: re.findall(r"!\[[^\]]*\]\(([^)]+)\)", page) for page in pages}
    wanted = set(sys.argv[1:] or [picture for pictures in shown.values() for picture in pictures])
    if unknown := wanted.difference(*shown.values()):
        sys.exit(f"No page shows {', '.join(sorted(unknown))}.")
    for page, pictures in shown.items():
        if chosen := [picture for picture in pictures if picture in wanted]:
            redraw(page, chosen)
