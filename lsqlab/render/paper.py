"""A run's tables for a paper or a slide. None is cut to fit a screen."""

from lsqlab.record import Record
from lsqlab.render import latex
from lsqlab.render.contents import Request, chosen_views, left_out
from lsqlab.render.latex_text import FOREIGN
from lsqlab.render.markdown import markdown
from lsqlab.render.terminal import closing_line, whole_views

_FOREIGN_NOTE = (
    "Note: pdflatex lacks some of these characters, and prints their codes. Use LuaLaTeX or XeLaTeX."
)


def for_paper(result: Record, request: Request, format: str) -> tuple[str, list[str]]:
    """The text in `markdown` or `latex`, and the messages that do not belong in it."""
    views = whole_views(result, request, latex.WIDTH)
    text = markdown(views) if format == "markdown" else latex.latex(views, whole=not request.is_usual)
    messages = [_FOREIGN_NOTE] if format == "latex" and FOREIGN + "{" in text else []
    if request.is_usual and (names := left_out(result, chosen_views(result, request))):
        messages.append(closing_line(names))
    return text, messages
