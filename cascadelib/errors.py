"""The errors that the command line prints without a traceback."""


class InputError(ValueError):
    """A user's file, table or setting cannot be used. The message names the cause and remedy."""


class NotebookError(RuntimeError):
    """A notebook failed. ``bad_input`` is the message of the InputError behind it, if one was."""

    def __init__(self, message: str, bad_input: str = "") -> None:
        super().__init__(message)
        self.bad_input = bad_input
