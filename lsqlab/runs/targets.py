"""Keeping outputs off inputs."""

from pathlib import Path

from lsqlab.errors import LsqlabError
from lsqlab.render.picture import picture_format


def check_targets(
    inputs: list[str | Path], *targets: Path | None, plot: Path | None = None, export: Path | None = None
) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    if plot is not None:
        picture_format(plot)
    files = [path for path in (*targets, plot) if path is not None]
    taken = {Path(path).resolve() for path in inputs}
    for path in files:
        if path.resolve() in taken:
            raise LsqlabError(
                f"{path} is also an input or another output of this command. Choose another name."
            )
        if path.is_dir():
            raise LsqlabError(f"{path} is a folder. Give a file name.")
        taken.add(path.resolve())
    for folder in [path.parent for path in files] + ([] if export is None else [export]):
        if not (
            nearest := next(each for each in (folder, *folder.absolute().parents) if each.exists())
        ).is_dir():
            raise LsqlabError(
                f"{nearest} is a file, so nothing can be written inside it. Choose another path."
            )
