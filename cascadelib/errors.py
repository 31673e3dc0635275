"""The one error that blames the input rather than the library."""


class InputError(ValueError):
    """A user's file, table or setting cannot be used. The message names the cause and remedy."""
