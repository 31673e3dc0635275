"""The errors that the command line prints without a traceback."""


class InputError(ValueError):
    """A user's file, table or setting cannot be used. The message names the cause and remedy."""


class NotebookError(RuntimeError):
    """A notebook failed, for a reason other than bad input."""
