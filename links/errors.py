"""The errors that an operator can act on. All of them derive from `Refusal`."""


class Refusal(Exception):
    """Something an operator can act on. Commands print the message and exit 1, with no traceback."""


class Locked(Refusal):
    """Another build, rollback or refill is under way."""


class StoreUnavailable(Refusal):
    """The page store is down, is full, or lost its records while it was being written. Servers answer 503."""


class NewerFormat(StoreUnavailable):
    """A newer release of Linkloom wrote this data, so this release must neither read it nor replace it.

    It is a kind of `StoreUnavailable` because it means the same to a server: there is nothing it can serve.
    """


class DamagedSnapshot(StoreUnavailable):
    """A saved snapshot cannot be unpacked. As with `NewerFormat`, a server that meets it has nothing to serve."""

    def __init__(self, message: str = "A build's snapshot is damaged. Run build_links --repair to replace it.") -> None:
        super().__init__(message)


class TooMuchRemoved(Refusal):
    """The build would remove so many pages or links that the catalogue is probably truncated."""


class LockLost(Refusal):
    """Another command has taken the lock, so this one may write no more."""

    def __init__(self, message: str = "This command lost its lock to another, and stopped.") -> None:
        super().__init__(message)


def describe(error: BaseException) -> str:
    """Say what went wrong, in a form fit for a terminal, a mail or the dashboard."""
    text = str(error).strip() if isinstance(error, Refusal) else f"{type(error).__name__}: {error}".strip(": \n")
    return " ".join([text, *getattr(error, "__notes__", [])])
