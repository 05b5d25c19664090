"""The one family of errors that users see."""


class DualGlobError(Exception):
    """A problem that the user can put right. The message names the cause and the remedy.

    Whoever catches it for a file puts the file's name in front.
    """


class UsageError(DualGlobError):
    """The call itself is wrong, or there is nothing to do: no file can succeed."""
