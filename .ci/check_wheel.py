"""Fail unless the wheel holds exactly the source files that git tracks.

The package is put together from several folders, so one that pyproject.toml forgets would go missing in silence.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PACKAGE = Path("src/stoker")


def tracked() -> set[str]:
    folders = [link.name for link in PACKAGE.iterdir() if link.is_symlink()]
    files = subprocess.check_output(["git", "ls-files", PACKAGE, *folders], text=True).splitlines()
    return {"stoker/" + file.removeprefix(f"{PACKAGE}/") for file in files if not Path(file).is_symlink()}


def packed() -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, "."], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            return {name for name in wheel.namelist() if ".dist-info/" not in name}


if __name__ == "__main__":
    in_git, in_wheel = tracked(), packed()
    problems = [f"not in the wheel: {name}" for name in sorted(in_git - in_wheel)]
    problems += [f"in the wheel, but not in git: {name}" for name in sorted(in_wheel - in_git)]
    if problems:
        sys.exit("\n".join(problems))
    print(f"The wheel holds the {len(in_git)} tracked files and no others.")
