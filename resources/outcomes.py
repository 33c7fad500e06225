"""How a step says that it is not done, or cannot be. The engine decides what follows from the type of the error."""

from enum import StrEnum


class Cause(StrEnum):
    CLOUD = "cloud"  # something is still working; even a cancel lets it finish
    TIMER = "timer"
    SIGNAL = "signal"
    CHILD = "child"


class NotYet(Exception):
    """Run this step again later, with `progress` and `data` as they are now.

    Without `seconds`, a wait on the cloud is polled at a rate that suits how long it has lasted,
    and any other lasts until it is woken.
    """

    def __init__(self, what: str, cause: str = Cause.CLOUD, seconds: float | None = None) -> None:
        super().__init__(what)
        self.cause = cause
        self.seconds = seconds


class Failed(Exception):
    """For good: the request was refused, or the object is in an error state. The message is shown to the user."""

    def __init__(self, *args: object, label: str = "") -> None:
        super().__init__(*args)
        self.label = label  # leads the status reason, where Heat's clients expect the name of an error


class Gone(Failed):
    """The object does not exist: a 404 by id, or a deleted state."""


class Conflict(Failed):
    """Something else is in the way. It is retried for a short while, and then fails."""


class Transient(Failed):
    """Throttled, unavailable or unanswered. It is retried; a create is looked up first."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class MustReplace(Exception):
    """Raised by `update`, before it changes anything, when only the cloud could tell that it is impossible."""
