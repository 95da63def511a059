"""Install the lowest version of each dependency that pyproject.toml allows, and run the checks with them.

Run it with the oldest Python that lsqlab supports. Arguments that it does not know go to pytest.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
USERS_EXTRAS = ("xlsx", "sklearn", "cluster")


def lowest() -> dict[str, str]:
    """Each dependency's lower bound. The tools that only tests need are left to pip."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [each for name in USERS_EXTRAS for each in project["optional-dependencies"][name]]
    bounds = {}
    for requirement in [*project["dependencies"], *extras]:
        if not (found := re.match(r"([\w.-]+)\s*>=\s*([\w.]+)", requirement)):
            sys.exit(f"pyproject.toml: {requirement} has no lower bound.")
        bounds[found[1]] = found[2]
    return bounds


def check(folder: Path, versions: dict[str, str], pytest_arguments: list[str]) -> int:
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    pins = [f"{name}=={version}" for name, version in versions.items()]
    for command in (
        [sys.executable, "-m", "venv", folder],
        [python, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[test]", *pins],
    ):
        if subprocess.run(command).returncode:
            sys.exit(f"These could not be installed together: {' '.join(pins)}")
    checks = (["lsqlab", "check"], ["pytest", "--quiet", *pytest_arguments])
    failed = [words[0] for words in checks if subprocess.run([python, "-m", *words], cwd=ROOT).returncode]
    print(f"{'FAILED' if failed else 'Passed'} with {' '.join(pins)}")
    return 1 if failed else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="Make the environment here, to use it again."
    )
    parser.add_argument(
        "--instead",
        action="append",
        default=[],
        metavar="NAME==VERSION",
        help="Try this in place of a bound.",
    )
    options, pytest_arguments = parser.parse_known_args()
    versions = lowest() | dict(pin.split("==") for pin in options.instead)
    with tempfile.TemporaryDirectory() as scratch:
        return check((options.keep or Path(scratch)).resolve(), versions, pytest_arguments)


if __name__ == "__main__":
    sys.exit(main())
