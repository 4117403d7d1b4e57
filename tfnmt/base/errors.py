"""The exceptions that commands print without a traceback."""


class UserError(Exception):
    """A mistake that the user can mend. The message says what is wrong, where, and what to do."""


class Interrupted(Exception):
    """A signal stopped the command, after it had saved its work."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = signal
