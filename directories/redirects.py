"""Remembers the domains and slugs that rows have left, so that their old URLs redirect."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import bulk
from .domains import is_released
from .models import FormerDomain, FormerSlug
from .slugs import Slugged


class Move(NamedTuple):
    """A row's change from one domain or slug to another."""

    row_id: int
    old: str
    new: str


def move_domains(moves: Sequence[Move], newly_held: Iterable[str] = ()) -> None:
    """Make the domains that sites have left redirect to them.

    A domain stops redirecting once any site holds it, through a move or as a new site's (`newly_held`).
    """
    held = {*newly_held, *(move.new for move in moves)}
    left = [move for move in moves if move.old and move.old not in held and not is_released(move.old)]
    bulk.delete(FormerDomain.objects.all(), "domain", held | {move.old for move in left})
    bulk.insert(FormerDomain, [{"site_id": move.row_id, "domain": move.old} for move in left])


def move_slugs(model: Slugged, moves: Sequence[Move]) -> None:
    """Make the slugs that rows have left redirect to them. A slug that its row takes back stops redirecting."""
    owner_column = f"{model._meta.model_name}_id"
    of_this_kind = FormerSlug.objects.filter(**{f"{owner_column}__isnull": False})
    bulk.delete(of_this_kind, "slug", [move.new for move in moves])
    bulk.insert(FormerSlug, [{owner_column: move.row_id, "slug": move.old} for move in moves])
