"""The dynamic library, through ctypes. The signatures are those of scanmend.h."""

from __future__ import annotations

import ctypes
import shlex
import sys
from collections.abc import Callable
from ctypes import c_char_p, c_double, c_int, c_size_t, c_uint32, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

ABI_VERSION = 1
ELEMENT_TYPES = {"float32": 1, "float64": 2, "int32": 3, "uint32": 4, "int64": 5}

_ARRAY = [c_void_p, c_char_p, c_void_p, c_uint32, c_size_t, c_size_t]
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "describe": (c_size_t, [c_void_p, c_size_t]),
    "job_new": (c_int, [c_char_p, c_void_p]),
    "job_new_batch": (c_void_p, []),
    "job_free": (None, [c_void_p]),
    "job_message": (c_size_t, [c_void_p, c_void_p, c_size_t]),
    "job_set_number": (c_int, [c_void_p, c_char_p, c_double]),
    "job_set_numbers": (c_int, [c_void_p, c_char_p, c_void_p, c_size_t]),
    "job_set_text": (c_int, [c_void_p, c_char_p, c_char_p]),
    "job_set_file": (c_int, [c_void_p, c_char_p, c_char_p]),
    "job_set_threads": (c_int, [c_void_p, c_uint32]),
    "job_set_array": (c_int, _ARRAY),
    "job_set_image": (c_int, [*_ARRAY, c_size_t]),
    "job_add_scan": (c_int, [c_void_p, c_char_p]),
    "job_add_model": (c_int, [c_void_p, c_char_p]),
    "job_run": (c_int, [c_void_p]),
    "job_analyse": (c_int, [c_void_p]),
    "job_run_file": (c_int, [c_void_p, c_char_p, c_char_p]),
    "job_run_batch": (c_int, [c_void_p, c_char_p, c_char_p, c_char_p]),
    "job_run_learn": (c_int, [c_void_p, c_char_p, c_char_p]),
    "job_progress": (c_double, [c_void_p]),
    "job_cancel": (None, [c_void_p]),
    "job_output_rows": (c_int, [c_void_p, c_char_p, c_void_p]),
    "job_read_output": (c_int, _ARRAY),
    "job_output_size": (c_int, [c_void_p, c_void_p, c_void_p]),
    "job_carry": (c_int, [*_ARRAY, c_void_p, c_size_t]),
    "job_figures": (c_size_t, [c_void_p, c_void_p, c_size_t]),
    "job_paint": (c_int, [c_void_p, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p, c_size_t, c_size_t]),
    "job_figure": (c_int, [c_void_p, c_char_p, c_void_p]),
}


def load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as fault:
        if sys.platform != "darwin":
            raise
        remedy = f"xattr -dr com.apple.quarantine {shlex.quote(str(path.parent))}"
        raise OSError(f"{fault}. If macOS has quarantined the download, run: {remedy}") from fault


@cache
def library() -> ctypes.CDLL:
    from ._operations import __version__  # which imports this module

    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    path = Path(__file__).with_name(f"scanmend-{__version__}.{suffix}")
    loaded = load(path)
    if loaded.scanmend_abi_version() != ABI_VERSION:
        raise ImportError(f"{path} is from another version of scanmend; install the package again")
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(loaded, f"scanmend_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


def read_text(fill: Callable[[Any, int], int]) -> str:
    """Calls a function that gives text, first for the size."""
    buffer = ctypes.create_string_buffer(fill(None, 0))
    fill(buffer, len(buffer))
    return buffer.value.decode()
