"""Marking the notes that need no attention, so that they can share one line."""


class Routine(str):
    """A note that is printed only in brief, unless everything is asked for. An empty brief is left out."""

    brief: str

    def __new__(cls, text: str, brief: str = "") -> "Routine":
        note = super().__new__(cls, text)
        note.brief = brief
        return note
