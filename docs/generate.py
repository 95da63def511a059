"""Fill the generated parts of the docs from the code. A test fails if they are stale."""

import io
import re
import shlex
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path
from unittest import mock

import lsqlab
from lsqlab import quantities
from lsqlab.cli.app import EXAMPLES, run
from lsqlab.config import keys, yaml_file
from lsqlab.config.values import expected
from lsqlab.data.expressions import expression, parsing
from lsqlab.design import factors, notation
from lsqlab.estimators import ESTIMATORS, estimator_class
from lsqlab.experiments import EXPERIMENTS
from lsqlab.linalg.subsets import candidates
from lsqlab.quantities import entry
from lsqlab.runs.reference import about, default_text

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_ROWS = {
    "x": [*range(24)],
    "g": [*"ab"] * 12,
    "y": [(7 * row) % 11 + row for row in range(24)],
    "held": [0] * 22 + [1, 1],
}
_HELD_OUT = {"data": _ROWS, "test": {"held": 1}}
_SELECTING = "ols, ols(select=bic)"
# Runs that between them have every table.
_RUNS = {
    "sweep": [{"sizes": [1, 2]}, {"predictors": 3, "search": "best"}, _HELD_OUT],
    "hat": [{}, {"formula": "y ~ s(x)"}],
    "montecarlo": [{"estimators": _SELECTING, "replicates": True, "reps": 50}],
    "fit": [
        {"b": 2, "predict": [0], "inverse": [0], "against": "y ~ 1", "hypotheses": ["x = 0", "constant = 0"]},
        {"formula": "y ~ g + s(x)", "errors": "ar1", **_HELD_OUT},
        {"estimator": "ols(select=bic)"},
    ],
    "ridge": [{"predict": [0]}, _HELD_OUT],
    "spline": [{"n": 8, "predict": [0], "inverse": [0]}, _HELD_OUT],
    "biasvar": [{"estimators": "ols, ridge, knn", "reps": 50}],
}


def _table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def _printed(*arguments):
    with redirect_stdout(text := io.StringIO()), mock.patch.dict("os.environ", COLUMNS="80"):
        run(arguments)
    return "".join(line.rstrip() + "\n" for line in text.getvalue().strip().splitlines())


def demo():
    """Without the hat matrix's block, whose rounding errors differ between machines."""
    blocks = [block for block in _printed("demo").split("\n\n") if not block.startswith("Hat matrix")]
    return "```text\n" + "\n\n".join(blocks) + "```\n"


def job():
    """What the README's own command prints first, on the README's own file."""
    rows, name = re.search(
        r"printf \S+ (.*) > (\S+)\n", readme := PAGES[0].read_text(encoding="utf-8")
    ).groups()
    words = shlex.split(re.search(rf"lsqlab (fit --data {name} .*)", readme)[1])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path(name).write_text("\n".join(rows.split()))
        blocks = _printed(*words, "--no-save").split("\n\n")
    return "```text\n" + "\n\n".join(blocks[:2]) + "\n```\n"


def commands():
    """The help of each command. Experiments share theirs, less the flags that are config keys."""
    shared = _printed("study", "--help")
    for key in keys.TYPES.keys() - set(keys.SHOWING):
        shared = re.sub(rf"(?m)^  {keys.flag(key)} .*\n(?: {{6,}}.*\n)*", "", shared)
    options = shared[shared.index("Options:") : shared.index("\n  Example:")]
    examples = [[f"`lsqlab {name} {EXAMPLES[name]}`", each.question] for name, each in EXPERIMENTS.items()]
    parts = [
        "## Experiments\n\n"
        + _table(
            ["example", "question"],
            [*examples, [f"`lsqlab study {EXAMPLES['study']}`", "The same, over a grid of settings"]],
        )
        + "\nEach takes its [keys](config.md#keys) as flags, and these:\n"
        + f"\n```text\n{options}```\n"
    ]
    others = [name for name in EXAMPLES if name not in (*EXPERIMENTS, "study")]
    return "\n".join([*parts, *(f"## {name}\n\n```text\n{_printed(name, '--help')}```\n" for name in others)])


def estimators():
    kinds = {name: estimator_class(name) for name in ESTIMATORS}
    rows = [[f"`{name}`", kind.title, _names(kind.__struct_fields__)] for name, kind in kinds.items()]
    return _table(["name", "is", "options"], rows)


def config_keys():
    rows = []
    for key in keys.TYPES:
        users = [name for name, each in EXPERIMENTS.items() if key in each.keys] or ["study"]
        default = default_text(key) and f"`{default_text(key)}`"
        meaning = about(key).replace("**", "\\*\\*")
        rows.append(
            [
                f"`{key}`",
                default,
                meaning,
                expected(key),
                "all" if len(users) == len(EXPERIMENTS) else ", ".join(users),
            ]
        )
    return _table(["key", "default", "meaning", "takes", "used by"], rows)


def functions():
    return ", ".join(f"`{name}`" for name in expression.FUNCTIONS) + ".\n"


def limits():
    rows = {
        "points, simulated or read": keys.MAX_N,
        "functions of a `basis`": keys.MAX_BASIS,
        "columns of a model": keys.MAX_TERMS,
        "levels of a factor": factors.MAX_LEVELS,
        "terms of `search: best`": candidates.MOST_FOR_BEST,
        "repetitions": keys.MAX_REPS,
        "values of λ on a path": keys.MAX_PATH,
        "cells of a study": keys.MAX_CELLS,
        "bytes of a config": yaml_file.MAX_BYTES,
        "levels of nesting in a config": yaml_file.MAX_DEPTH,
        "values in a config, with aliases expanded": yaml_file.MAX_VALUES,
        "characters of a formula": notation.MAX_FORMULA,
        "characters of an expression": parsing.MAX_CHARACTERS,
        "levels of nesting in an expression": parsing.MAX_DEPTH,
    }
    return _table(["what", "at most"], [[name, f"{limit:,}"] for name, limit in rows.items()])


def _names(names):
    families = (
        re.sub(r"^(dfbetas|vector|kernel|cov)_.*", r"\1_*", re.sub(r"^\d+$", "1, 2, ...", name))
        for name in names
    )
    return ", ".join(f"`{name}`" for name in dict.fromkeys(families))


def results():
    parts = []
    for name, runs in _RUNS.items():
        found = {}
        for result in (getattr(lsqlab, name)(**each) for each in runs):
            found.setdefault("summary", []).extend(result.summary)
            for key, table in result.tables.items():
                found.setdefault(f"`{key}`", []).extend(table)
        rows = [[part, _names(names)] for part, names in found.items()]
        parts.append(f"### {name}\n\n" + _table(["part", "names"], rows))
    return "\n".join(parts)


def glossary():
    return _table(
        ["name", "meaning"],
        [[f"`{name}`", each.meaning] for name, each in sorted(quantities.QUANTITIES.items())],
    )


def tolerances():
    groups = {}
    for name, each in quantities.QUANTITIES.items():
        if each.scale:
            scale = (
                f"`{each.scale}` in the same row" if each.scale in quantities.QUANTITIES else str(each.scale)
            )
            groups.setdefault(f"scale: {scale}", []).append(name)
        if each.bound:
            groups.setdefault(f"bound: {each.bound:g}", []).append(name)
    return (
        f"Two numbers agree if they differ by at most {entry.RELATIVE_TOLERANCE:g} of their size plus "
        f"{entry.FLOOR:g} of their scale, or if both are within their bound.\n\n"
    ) + _table(["rule", "quantities"], [[rule, _names(names)] for rule, names in sorted(groups.items())])


PARTS = {
    each.__name__: each
    for each in (
        demo,
        job,
        commands,
        config_keys,
        estimators,
        functions,
        limits,
        results,
        glossary,
        tolerances,
    )
}


def refreshed(page):
    return _PART.sub(lambda match: match[1] + PARTS[match[2]]() + match[3], page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(refreshed(path), encoding="utf-8")
