"""C libraries that change what the system does for one run of the command."""

import os
from pathlib import Path

from support import succeed


def preloading(name, folder):
    """Builds a stand-in in `folder`, and gives the environment that loads it."""
    library = folder / f"{name}.so"
    succeed("cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name(f"{name}.c"), "-ldl")
    return {**os.environ, "LD_PRELOAD": str(library)}
