"""Builds the library and the command with cargo, and puts both in the wheel.

SCANMEND_PLATFORM picks one of the release platforms below. Without it the wheel is for this machine.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

# The cargo command, its target and the wheel's tag. zig links against an old glibc from any machine.
RELEASES = {
    "linux-x64": ("zigbuild", "x86_64-unknown-linux-gnu.2.28", "manylinux_2_28_x86_64"),
    "macos-arm64": ("build", "aarch64-apple-darwin", "macosx_11_0_arm64"),
    "macos-x64": ("build", "x86_64-apple-darwin", "macosx_11_0_x86_64"),
    "windows-x64": ("build", "x86_64-pc-windows-msvc", "win_amd64"),
}
LIBRARY_SUFFIXES = (".so", ".dylib", ".dll")


def compile_with_cargo(command: list[str], folder: str) -> tuple[Path, Path]:
    """Returns the library and the program."""
    if not shutil.which("cargo"):
        raise RuntimeError("building scanmend from source needs Rust's cargo on the PATH")
    line = ["cargo", *command, "--release", "--locked", "--workspace", "--message-format=json-render-diagnostics"]
    output = subprocess.run(line, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    messages = [json.loads(message) for message in output.splitlines()]
    built = {message["target"]["name"]: message for message in messages if message["reason"] == "compiler-artifact"}
    library = next(name for name in built["scanmend_plugin"]["filenames"] if name.endswith(LIBRARY_SUFFIXES))
    return Path(library), Path(built["scanmend"]["executable"])


class CargoHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if release := os.environ.get("SCANMEND_PLATFORM"):
            action, target, tag = RELEASES[release]
            command = [action, "--target", target]
        else:
            command, tag = ["build"], next(tag for tag in platform_tags() if not tag.startswith(("many", "musl")))
        library, program = compile_with_cargo(command, self.root)
        # A host that has loaded one version must not find the next under the same name.
        build_data["force_include"][str(library)] = f"scanmend/scanmend-{self.metadata.version}{library.suffix}"
        build_data["shared_scripts"][str(program)] = program.name
        build_data["extra_metadata"][str(Path(self.root).parent / "LICENSE")] = "LICENSE"
        build_data["extra_metadata"][str(Path(self.root).parent / "docs/credits.md")] = "credits.md"
        build_data.update(pure_python=False, tag=f"py3-none-{tag}")
