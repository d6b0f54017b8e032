"""Suggestions for misspelt names."""

import difflib
from collections.abc import Iterable


def suggestion(name: object, known: Iterable[str]) -> str:
    """A sentence to end a message with, after its full stop, or "" if no name is near."""
    nearest = difflib.get_close_matches(str(name), list(known), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
