"""Downloads from huggingface.co, for `doppio.load` and for the command."""

import os
from collections.abc import Sequence


def download(name: str, patterns: Sequence[str]) -> bytes:
    """Fetches a model's files into huggingface_hub's cache, and returns their folder.

    The library calls this, and puts the model's name before the message of what it raises.
    """
    try:
        import huggingface_hub  # It is slow to import, and seldom needed.
    except ImportError as error:
        raise RuntimeError("downloading it needs `pip install huggingface_hub`.") from error
    try:
        return os.fsencode(huggingface_hub.snapshot_download(name, allow_patterns=list(patterns)))
    except Exception as error:
        raise RuntimeError(f"it cannot be downloaded. {_reason(error)}") from error


def _reason(error: Exception) -> str:
    """The library's own messages run to a dozen lines."""
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if "GatedRepoError" in kinds:
        return "Ask for access on its page there, and log in with `hf auth login`."
    if "RepositoryNotFoundError" in kinds:
        return "There is no model of that name. If it is private, log in with `hf auth login`."
    if "LocalEntryNotFoundError" in kinds:
        return f"It is not in the cache, and asking for it failed: {_first_line(error.__cause__)}"
    return _first_line(error)


def _first_line(error: BaseException | None) -> str:
    lines = str(error or "HF_HUB_OFFLINE is set.").strip().splitlines()
    return lines[0] if lines else type(error).__name__
