"""Decides which of our columns each header of a file is. For each column, the first of these that has an answer wins:

1. The user's mapping.
2. The names and synonyms that have always been read.
3. The layout of the product that exported the file.
4. The new columns and synonyms, and `x_…` columns.

While the switch `read_new_columns` is off, only the first two are asked, unless the file is our own export.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tables import Header, HeaderFinder, comparable

from . import joins
from .formats import EXTRA_HEADER, FORMATS, REFUSAL_COLUMNS
from .joins import Join
from .layouts import DAY_COLUMNS, LAYOUTS, Layout, Source

MAX_LABEL = 200
# The columns to which a user may map several headers.
_JOINS: dict[str, Join] = {
    "address": joins.address_lines,
    **dict.fromkeys(["keywords", "categories", "localities", "photos"], joins.listed),
}

Positions = dict[str, list[int]]  # Where each of our columns is in a header.


@dataclass
class ColumnMatch:
    """What the cells of one header mean."""

    cells: Sequence[str]  # Without those past the limit of columns.
    positions: Positions
    mapped: set[int]  # The positions that the user's mapping names, even as ignored.
    layout: Layout | None  # The product whose export it is read as.
    sources: dict[str, Source] = field(default_factory=dict)  # For the columns that are more than one plain cell.

    @cached_property
    def labels(self) -> list[str]:
        """What to call each cell. See `labels_of`."""
        return labels_of(self.cells)

    @property
    def has_branches(self) -> bool:
        """Whether the header itself says that the rows are branches."""
        return {"id", "branch_id"} <= self.positions.keys() or bool(self.layout and self.layout.has_branches)

    @property
    def used(self) -> set[int]:
        return {position for positions in self.positions.values() for position in positions}

    def columns_by_label(self) -> dict[str, str]:
        """Return the column that each header is read as, which is empty if it is not read."""
        columns = {position: column for column, positions in self.positions.items() for position in positions}
        return {label: columns.get(position, "") for position, label in enumerate(self.labels) if label}


class ColumnMatcher(HeaderFinder):
    """Finds the header of one of our tables. `mapping` gives the column for a header, or "" to ignore it."""

    def __init__(self, table_name: str, mapping: Mapping[str, str], read_new_columns: bool) -> None:
        self.format = FORMATS[table_name]
        super().__init__(self.format.columns, self.format.required)
        self.is_customers = table_name == "customers"
        self.read_new_columns = read_new_columns
        self._our_spellings = set(map(comparable, self.format.all_columns))
        # One mapping may serve the files of several tables. Each takes the part that names its own columns.
        columns = {header: self.format.column_named(text) for header, text in mapping.items()}
        self.mapping = {header: column for header, column in columns.items() if column is not None}

    def read(self, number: int, cells: list[str]) -> Header:
        match = self.match(cells)
        return self.header(number, cells, match.positions, joined=match.sources.keys())

    def match(self, cells: Sequence[str]) -> ColumnMatch:
        spellings = self.spellings(cells)
        cells = cells[: len(spellings)]  # Those past the limit of columns are not read.
        layout = self._layout(spellings)
        # No list that predates the switch has every one of our columns, and a chain's export needs them all.
        is_our_export = self.is_customers and self._our_spellings.issubset(spellings)
        reads_new_columns = self.read_new_columns or is_our_export

        named = find_headers(self.mapping, labels_of(cells)) if self.mapping else {}
        chosen = {position: self.mapping[header] for header, positions in named.items() for position in positions}
        by_user: Positions = defaultdict(list)
        for position, column in sorted(chosen.items()):
            if column:
                by_user[column].append(position)

        unmapped = ["" if position in chosen else spelling for position, spelling in enumerate(spellings)]
        guessed = self.positions(unmapped)
        if reads_new_columns:
            self._add_from_layout(guessed, unmapped, layout)
            self._add_new_columns(guessed, unmapped, cells)

        match = ColumnMatch(cells, guessed | by_user, set(chosen), layout if reads_new_columns else None)
        if self.is_customers:
            for column in match.positions if reads_new_columns else by_user:
                _choose_source(match, column, spellings, layout)
        return match

    def _layout(self, spellings: list[str]) -> Layout | None:
        """Recognise another product's export.

        A list with a city column of its own is none. Its "Billing City" belongs to a second address.
        """
        if not self.is_customers:
            return None
        present = set(spellings)
        cities = {spelling for spelling in present if self.names_by_spelling.get(spelling) == "city"}
        fitting = (layout for layout in LAYOUTS if layout.fits(present))
        return next((layout for layout in fitting if cities <= set(layout.sources["city"].spellings)), None)

    def _add_from_layout(self, found: Positions, spellings: list[str], layout: Layout | None) -> None:
        """Add the layout's columns, except those that the file also has under a header of its own."""
        for column, source in layout.sources.items() if layout else ():
            positions = _positions_among(source.spellings, spellings)
            own = found.get(column) or _positions_among([comparable(column)], spellings)
            if positions and (not own or set(own) & set(positions)):
                found[column] = positions

    def _add_new_columns(self, found: Positions, spellings: list[str], cells: Sequence[str]) -> None:
        """Add each column that is still lacking, from the best of its new headers: the one that is listed first."""
        present = set(spellings)
        for column, synonyms in self.format.new_spellings.items():
            if column not in found and not present.isdisjoint(synonyms):
                best = next(synonym for synonym in synonyms if synonym in present)
                found[column] = _positions_among([best], spellings)
        if self.is_customers and "hours" not in found and (days := _positions_among(DAY_COLUMNS.spellings, spellings)):
            found["hours"] = days
        for position, spelling in enumerate(spellings):
            if spelling and EXTRA_HEADER.match(cells[position]):
                extra = self.format.column_named(cells[position])
                if extra:
                    found.setdefault(extra, []).append(position)


def _choose_source(match: ColumnMatch, column: str, spellings: list[str], layout: Layout | None) -> None:
    """Say how a column's cells are joined, if they are. Several cells that nothing joins are refused as a clash."""
    positions = match.positions[column]
    headers = [spellings[position] for position in positions]
    source = layout.sources.get(column) if layout else None
    days = [joins.day_of(header) for header in headers]
    if source and len(set(headers) & set(source.spellings)) == len(headers):
        positions.sort(key=lambda position: source.spellings.index(spellings[position]))
        if len(positions) > 1 or source.join is not joins.first_filled:
            match.sources[column] = source
    elif column == "hours" and None not in days and len(set(days)) == len(days):
        match.sources[column] = DAY_COLUMNS
    elif positions[0] in match.mapped and column in _JOINS and len(positions) > 1:
        join = _JOINS[column]
        match.sources[column] = source.followed_by_others(join) if source else Source(headers, join)


def labels_of(cells: Sequence[str]) -> list[str]:
    """Return a name for each cell of a header that no other has: a second `Phone` is `Phone (2)`.

    A blank cell has an empty name, and so have those that we put before a download of refused rows.
    """
    labels = [""] * len(REFUSAL_COLUMNS) if list(cells[: len(REFUSAL_COLUMNS)]) == REFUSAL_COLUMNS else []
    counts: dict[str, int] = defaultdict(int)
    for cell in cells[len(labels) :]:
        label = text = re.sub(r"[\s\0]+", " ", cell[:MAX_LABEL]).strip()
        counts[text.casefold()] += 1
        while text and counts[label.casefold()] > 1:
            label = f"{label} ({counts[label.casefold()]})"
            counts[label.casefold()] += 1
        labels.append(label)
    return labels


def find_headers(headers: Collection[str], labels: Sequence[str]) -> dict[str, list[int]]:
    """Return the positions of those headers that a file has: as written, or else in any case or punctuation."""
    exact = {label: [position] for position, label in enumerate(labels) if label}
    alike = defaultdict(list)
    for position, label in enumerate(labels):
        if spelling := comparable(label):
            alike[spelling].append(position)
    found = {header: exact.get(header) or alike[comparable(header)] for header in headers}
    return {header: positions for header, positions in found.items() if positions}


def _positions_among(wanted: Sequence[str], spellings: list[str]) -> list[int]:
    return [position for position, spelling in enumerate(spellings) if spelling in wanted]
