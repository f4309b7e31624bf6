"""Hands parsed arguments to a public function, or to a job's settings."""

from argparse import Namespace
from collections.abc import Callable
from inspect import signature
from typing import TypeVar

Result = TypeVar("Result")


def call_with(function: Callable[..., Result], args: Namespace, **others: object) -> Result:
    """Each parameter takes the argument of its own name, unless it is among the `others`."""
    given = vars(args) | others
    return function(**{name: given[name] for name in signature(function).parameters})
