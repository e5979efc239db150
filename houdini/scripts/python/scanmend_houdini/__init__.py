"""Scanmend for Houdini. The asset calls `cook`, so that name stays."""

from .sop import cook as cook
