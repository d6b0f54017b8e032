"""Shared libraries with a user's C++ layers and solvers, which DOPPIO_PLUGINS names."""

import ctypes
import os
from pathlib import Path


def load() -> None:
    """Loads each of them. As after `--plugin`, they are parted by commas."""
    names = [name.strip() for name in os.environ.get("DOPPIO_PLUGINS", "").split(",")]
    for name in filter(None, names):
        # A plugin would register its options with the system's protobuf, and not the wheel's.
        if any(Path(__file__).parents[1].glob("doppio*.libs")):
            raise ImportError(
                "DOPPIO_PLUGINS needs a module that uses the system's libraries, as the plugin "
                "does. Install Doppio from its source with `pip install .`, not from a wheel."
            )
        try:
            # The loader would not look for a bare name in the working directory.
            ctypes.CDLL(str(Path(name).absolute()) if Path(name).exists() else name)
        except OSError as error:
            raise ImportError(f"DOPPIO_PLUGINS: {error}.") from None
