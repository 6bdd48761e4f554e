"""Makes one customer's values from the rows of its branches, which need not agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ..bulk import Values
from ..errors import Cause
from .candidates import Candidate
from .profile_values import Warn, gather_extras, read_site_profile, site_profile_cells, write_cell
from .rows import IncomingRow


def commonest(column: str, votes: Counter[str], warn: Warn) -> str:
    """Return the text with the most votes. A tie goes to the first as text, with a warning."""
    most = max(votes.values())
    first, *others = sorted(text for text, count in votes.items() if count == most)
    if others:
        more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
        advice = "; a brand column names the customer" if column == "name" else ""
        warn(
            f"its branches disagree on the {column}: “{first[:80]}” is taken, "
            f"though “{others[0][:80]}”{more} {'are' if more else 'is'} as common{advice}"
        )
    return first


def agreed_profile(customer: Candidate, rows: Sequence[IncomingRow], *, are_all: bool) -> Values:
    """Give each column of the customer's profile the rows' commonest value that is not empty.

    A column is emptied only if these `are_all` its open branches, and each of them has an empty cell there.
    """
    # A chain repeats one profile on every row, so each different one is read once.
    rows_by_cells = defaultdict(list)
    for row in rows:
        rows_by_cells[tuple(site_profile_cells("customer", row.cells).items())].append(row)

    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    values_by_text: dict[tuple[str, str], Any] = {}
    empty_rows: Counter[str] = Counter()
    empty_values = {}
    for items, alike in rows_by_cells.items():
        cells, causes = dict(items), list[str]()
        for column, value in read_site_profile("customer", cells, customer.stored, causes.append).items():
            if cells[column] and value != "":
                votes[column][write_cell(value)] += len(alike)
                values_by_text[column, write_cell(value)] = value
            else:
                empty_rows[column] += len(alike)
                empty_values[column] = value
        more = f" (also in {len(alike) - 1:,} more row(s))" if len(alike) > 1 else ""
        customer.warnings += [alike[0].problem(Cause.of(cause).followed_by(more)) for cause in causes]

    profile = {column: value for column, value in empty_values.items() if are_all and empty_rows[column] == len(rows)}
    for column, counts in sorted(votes.items()):
        profile[column] = values_by_text[column, commonest(column, counts, customer.warn)]
    return gather_extras(profile, customer.stored, customer.warn)


def united_list(column: str, rows: Sequence[IncomingRow], stored: Values, *, are_all: bool) -> Values:
    """Return the union of the rows' keywords or categories. Unless the rows give them all, the stored ones stay."""
    lists = [row.values[column] for row in rows if column in row.values]
    if not lists:
        return {}
    items = {item for items in lists for item in items}
    if column == "keywords":
        items = {phrase.casefold() for phrase in items}
    if not are_all or len(lists) < len(rows):
        items.update(stored.get(column, ()))
    return {column: tuple(sorted(items))}


def united_opt_out(rows: Sequence[IncomingRow], stored: Values, *, are_all: bool) -> Values:
    """Return the opt-out that covers those of all the rows. Unless they all give one, it covers the stored one too."""
    directions = [row.values["opt_out"] for row in rows if "opt_out" in row.values]
    if not directions:
        return {}
    if not are_all or len(directions) < len(rows):
        directions.append(stored.get("opt_out", ""))
    return {"opt_out": _covering(directions)}


def _covering(directions: Iterable[str]) -> str:
    given = set(directions) - {""}
    return "both" if len(given) > 1 else "".join(given)
