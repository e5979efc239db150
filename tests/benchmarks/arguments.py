"""The arguments that every script on outside data takes."""

from __future__ import annotations

import argparse
import json
import shlex
from pathlib import Path
from typing import Any

from support import COMMAND


def command_line(text: str) -> list[str]:
    """Some scripts run it in another folder, so a path is made absolute."""
    program, *flags = shlex.split(text)
    return [str(Path(program).absolute()) if "/" in program else program, *flags]


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="the data's folder; see README.md")
    parser.add_argument("--command", type=command_line, default=[str(COMMAND)], help="by default the release build")
    return parser


def targets_of(name: str) -> Any:
    return json.loads(Path(__file__).with_name("targets.json").read_text())[name]
