"""`manage.py`, with page views left uncounted: the baseline for what counting costs."""

from typing import Any

from config import cli, server

load_linkloom = server.load_linkloom


def load_without_counting() -> Any:
    from results import events

    events.page_served = lambda meta, origin, answer: None
    return load_linkloom()


if __name__ == "__main__":
    server.load_linkloom = load_without_counting
    cli.main()
