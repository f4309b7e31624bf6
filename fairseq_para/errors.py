"""The one exception for a user's mistake."""

USER_ERROR_STATUS = 2


class InputError(ValueError):
    """A mistake in a user's file or flags. The message names the place, cause and remedy."""
