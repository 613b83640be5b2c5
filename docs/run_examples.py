"""Run the `sh` and `python` blocks of the README and of some pages, away from the checkout.

It uses the `metaopt` and `python` on the path, so the README's two set-up lines are cut to the
command that follows the installation.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *(
        ROOT / "docs" / name
        for name in ("tutorial.md", "linear-programs.md", "own-problem.md", "export.md")
    ),
]


def run_page(page, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for language, code in blocks:
        code = re.sub(r"^python3 -m venv .*\.venv/bin/", "", code)
        if code.strip() != "pytest":
            command = ["bash", "-exc", code] if language == "sh" else ["python", "-c", code]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    for page in PAGES:
        with tempfile.TemporaryDirectory() as scratch:
            run_page(page, Path(scratch))
