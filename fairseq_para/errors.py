"""The failures that get one message in place of a traceback."""

from collections.abc import Collection

USER_ERROR_STATUS = 2
_QUOTED_CHARACTERS = 40  # Enough to find the place, and the message stays one line.


class InputError(ValueError):
    """A mistake in a user's file or flags. The message names the place, cause and remedy."""


class CommandFailed(RuntimeError):
    """A command of fairseq's ended in a way that is not known to be the user's mistake."""


def refuse_unless_among(name: str, given: object, choices: Collection[str]) -> None:
    """None stands for no choice."""
    if given not in (None, *choices):
        raise InputError(f"{name} is {given!r}; choose from {', '.join(choices)}")


def quoted(text: str) -> str:
    """The start of a user's text, for a message."""
    return repr(text[:_QUOTED_CHARACTERS]) + "..." * (len(text) > _QUOTED_CHARACTERS)
