"""Errors that a user can act on. Their message gives the cause and the remedy, and is shown with no traceback."""

from collections.abc import Mapping, Sequence


class GazehatchError(Exception):
    """Base of every error that is meant for the user."""


class BadInput(GazehatchError):
    """A file, upload or argument is malformed or past a limit."""


class NotFound(GazehatchError):
    """The thing named does not exist."""


class Unavailable(GazehatchError, ConnectionError):
    """The workspace's database or storage is not where this process knew it. The same request may succeed later."""


class Conflict(GazehatchError):
    """The request is well formed, but the workspace's state does not allow it."""


class Overtaken(Conflict):
    """Another curator changed the same thing meanwhile.

    `changes` says what they did. A form sent again with the fields in `resend` overrules those, and no later one.
    """

    def __init__(
        self, headline: str, changes: Sequence[str] = (), resend: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        super().__init__(f"{headline} {'; '.join(changes)}." if changes else headline)
        self.headline, self.changes, self.resend = headline, changes, resend
