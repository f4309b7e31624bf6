"""Turns parsed arguments into a job's settings."""

from argparse import Namespace
from collections.abc import Callable
from inspect import signature
from typing import TypeVar

Settings = TypeVar("Settings")


def settings_of(kind: Callable[..., Settings], args: Namespace) -> Settings:
    """Each field takes the argument of its own name."""
    return kind(**{name: getattr(args, name) for name in signature(kind).parameters})
