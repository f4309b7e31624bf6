"""The failures that get one message in place of a traceback."""

USER_ERROR_STATUS = 2


class InputError(ValueError):
    """A mistake in a user's file or flags. The message names the place, cause and remedy."""


class CommandFailed(RuntimeError):
    """A stock command ended in a way that is not known to be the user's mistake."""
