"""The one exception that commands print without a traceback."""


class UserError(Exception):
    """A mistake that the user can mend. The message says what is wrong, where, and what to do."""
