"""The guard, which stops a build that would remove so much that the catalogue is probably cut off."""

from links.graph.entries import SHOWN
from links.models import Build

# Once more than this many pages are published, a build may remove only this share of pages or links.
GUARDED_ABOVE_PAGES = 1000
MOST_REMOVED = 0.2


def is_guarded(base: Build) -> bool:
    """Say whether the guard watches the build that follows this one."""
    return base.pages > GUARDED_ABOVE_PAGES


def could_object(base: Build, slots_at_stake: int) -> bool:
    """Say whether the guard could stop a build that can remove at most so many of the published pages' link slots."""
    pages_at_stake = slots_at_stake / SHOWN  # No page has fewer slots than that.
    return is_guarded(base) and (
        pages_at_stake > MOST_REMOVED * base.pages or slots_at_stake > MOST_REMOVED * base.links
    )


def objection(build: Build, base: Build) -> str:
    """Return why the guard stops a build that has been counted, or "" if it does not."""
    # Links count net, because a catalogue that only grows displaces some.
    for what, removed, total in (
        ("pages", build.pages_removed, base.pages),
        ("links", base.links - build.links, base.links),
    ):
        if is_guarded(base) and removed > MOST_REMOVED * total:
            return (
                f"This build would remove {removed:,} of the {total:,} published {what} ({removed / total:.1%}), "
                f"which is more than {MOST_REMOVED:.0%}. Nothing was written. Check the last import; if the "
                "change is meant, run build_links --force."
            )
    return ""
