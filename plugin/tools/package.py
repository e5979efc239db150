"""Builds the wheel, and from it the Blender extension and the Houdini package."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parents[2]
NOTICES = [ROOT / "LICENSE", ROOT / "docs/credits.md"]


def build_wheel(folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        line = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch, str(ROOT / "plugin")]
        subprocess.run(line, check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        return Path(shutil.copy(wheel, folder))


def version_and_platform(wheel: Path) -> tuple[str, str]:
    """The platform is in Blender's words."""
    _, version, *_, tag = wheel.stem.split("-")
    system = "linux" if "linux" in tag else "macos" if "macosx" in tag else "windows"
    return version, f"{system}-{'arm64' if tag.endswith(('arm64', 'aarch64')) else 'x64'}"


def add_tree(archive: ZipFile, folder: Path, prefix: str) -> None:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            archive.write(path, prefix + path.relative_to(folder).as_posix())


def fill_blender(archive: ZipFile, wheel: Path) -> None:
    version, platform = version_and_platform(wheel)
    built = f'version = "{version}"\nplatforms = ["{platform}"]\nwheels = ["./wheels/{wheel.name}"]\n'
    archive.writestr("blender_manifest.toml", built + (ROOT / "blender/manifest.toml").read_text("utf-8"))
    add_tree(archive, ROOT / "blender/scanmend_blender", "")
    archive.write(wheel, f"wheels/{wheel.name}")
    for notice in NOTICES:
        archive.write(notice, notice.name)


def fill_houdini(archive: ZipFile, wheel: Path) -> None:
    archive.write(ROOT / "houdini/scanmend.json", "scanmend.json")
    for folder in "otls", "scripts":
        add_tree(archive, ROOT / "houdini" / folder, f"scanmend/{folder}/")
    with ZipFile(wheel) as contents:
        for name in contents.namelist():
            if name.startswith("scanmend/"):
                archive.writestr(f"scanmend/scripts/python/{name}", contents.read(name))
    for notice in NOTICES:
        archive.write(notice, f"scanmend/{notice.name}")


HOSTS = {"blender": fill_blender, "houdini": fill_houdini}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host", nargs="?", choices=HOSTS, help="build only this host's zip")
    parser.add_argument("--wheel", type=Path, help="pack this wheel, and build none")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the folder to write to (default: dist)")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    wheel = options.wheel or build_wheel(options.output)
    for host in [options.host] if options.host else HOSTS:
        path = options.output / "scanmend-{}-{}-{}.zip".format(host, *version_and_platform(wheel))
        with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            HOSTS[host](archive, wheel)
        print(path)


if __name__ == "__main__":
    main()
