"""Small random catalogues as plain records, named by the operator's keys alone, and changes to them.

Positions come from a coarse grid and limits from distances on it, so ties and exact limits are common.
"""

import random
from dataclasses import dataclass, replace
from itertools import combinations

from hypothesis import strategies as st

from tests.links.properties.oracle import FORMER_DOMAIN, miles_between


@dataclass(frozen=True)
class PlainLocality:
    key: str
    position: tuple = (30.0, -97.0)
    population: int = 0
    active: bool = True
    name: str = "Elgin"
    state: str = "TX"
    country: str = ""


@dataclass(frozen=True)
class PlainKeyword:
    key: str
    category: str | None = "a"
    national: bool = False
    active: bool = True


@dataclass(frozen=True)
class PlainBranch:
    key: str
    position: tuple = (30.0, -97.0)
    miles: float = 25.0
    open: bool = True
    city: str = ""
    state: str = "TX"
    country: str = ""
    localities: frozenset = frozenset()  # Named in place of the miles.
    phone: str = ""
    hide_address: bool = False
    web_page: str = ""


@dataclass(frozen=True)
class PlainProfile:
    """No rule reads it. `profiles.py` draws them."""

    about: str = ""
    extra: str = ""
    logo: str = ""
    photos: tuple = ()
    booking_url: str = ""
    enquiry_email: str = ""


@dataclass(frozen=True)
class PlainCustomer:
    key: str
    branches: tuple = (PlainBranch("b2"),)
    categories: frozenset = frozenset("a")
    keywords: frozenset = frozenset()
    active: bool = True
    weight: int = 1
    brand: str = "a"  # Decides its name and domain.
    opt_outs: frozenset = frozenset()  # Of (direction, a directory or None for all).
    excluded_keywords: frozenset = frozenset()
    excluded_localities: frozenset = frozenset()
    pins: frozenset = frozenset()
    profile: PlainProfile = PlainProfile()
    home: str = ""  # One of `addresses.HOMES`.
    hosting: str = "pages"  # Or "listing", or "no domain" for a listing that has none.


@dataclass(frozen=True)
class PlainDirectory:
    key: str
    national: bool = False
    position: tuple = (30.0, -97.0)
    miles: float = 25.0
    categories: frozenset = frozenset()
    active: bool = True
    brand: str = "a"
    country: str = ""
    profile: PlainProfile = PlainProfile()
    home: str = ""  # One of `addresses.HOMES`.


@dataclass(frozen=True)
class PlainCatalogue:
    """A row may name keys that the catalogue lacks; those mentions do not count."""

    localities: tuple = ()
    keywords: tuple = ()
    customers: tuple = ()
    directories: tuple = ()
    links_per_page: int = 14
    localities_per_customer: int = 20
    rules: tuple = ()
    own_towns: bool = True
    texts: tuple = ()


TABLES = {
    "localities": PlainLocality,
    "keywords": PlainKeyword,
    "customers": PlainCustomer,
    "directories": PlainDirectory,
}
CATEGORIES = "abc"
# "10" sorts before "2" as text, and a customer and a directory may have one key.
KEYS = {
    PlainLocality: [str(number) for number in range(2, 20)],
    PlainKeyword: [f"k{number}" for number in range(8)],
    PlainCustomer: [f"s{number}" for number in range(20)],
    PlainDirectory: [f"s{number}" for number in range(18, 30)],
    PlainBranch: ["b2", "b0", "b10", "b1"],
}

HOME = (30.0, -97.0)
GRID = [HOME, (30.0, -97.125), (30.0, -96.875), (30.125, -97.0), (29.875, -97.0), (30.5, -97.5), (35.0, -90.0)]
POSITIONS = [*GRID, *GRID[:5], (52.0, 179.9375), (52.0, -179.9375)]
MILES = [25.0, 25.0, 60.0, 13000.0, 0.0, miles_between(HOME, GRID[1]), miles_between(HOME, GRID[3])]
ACTIVE = [True] * 9 + [False]
TOWNS = ["Elgin", "Elgin", "Buda", "Kyle"]
STATES = ["TX"] * 5 + ["OK"]
COUNTRIES = ["", "", "", "US", "US", "US", "MX"]
HOSTINGS = ["pages"] * 5 + ["listing", "no domain", "no domain"]
WEB_PAGES = ["https://www.facebook.com/One", "http://instagram.com/two?x=1", f"https://www.{FORMER_DOMAIN}/shop"]
RULES = [f"tests.links.properties.vetoes.{name}" for name in ("arbitrary", "not_to_national")]


def _seldom(values, odds=4):
    """Most often nothing, else one or two of the values."""
    some = [frozenset(chosen) for size in (1, 2) for chosen in combinations(values, size)]
    return [frozenset()] * odds * len(some) + some


_DIRECTORIES = KEYS[PlainDirectory][:3]
# What each cell may hold. A value that is repeated is likelier.
VALUES = {
    PlainLocality: {
        "position": POSITIONS,
        "population": [0, 10, 500],
        "active": ACTIVE,
        "name": TOWNS,
        "state": STATES,
        "country": COUNTRIES,
    },
    PlainBranch: {
        "position": POSITIONS,
        "miles": MILES,
        "open": ACTIVE,
        "city": ["", "ELGIN", *TOWNS],
        "state": ["", *STATES],
        "country": COUNTRIES,
        "localities": _seldom(KEYS[PlainLocality][:4], odds=6),
        "phone": ["", "+15125550100"],
        "hide_address": [False] * 5 + [True],
        "web_page": ["", "", *WEB_PAGES],
    },
    PlainKeyword: {"category": ["a", "a", "a", "b", None], "national": [False, False, False, True], "active": ACTIVE},
    PlainCustomer: {
        "categories": [frozenset(names) for names in ("a", "a", "a", "ab", "ab", "b", "", "c")],
        "keywords": _seldom(KEYS[PlainKeyword][:4], odds=2),
        "active": ACTIVE,
        "weight": [1, 1, 2, 1000],
        "brand": ["a", "b"],
        "opt_outs": _seldom([(way, to) for way in ("inbound", "outbound", "both") for to in (None, *_DIRECTORIES)]),
        "excluded_keywords": _seldom(KEYS[PlainKeyword][:4], odds=6),
        "excluded_localities": _seldom(KEYS[PlainLocality][:4], odds=6),
        "pins": _seldom(_DIRECTORIES, odds=3),
        "hosting": HOSTINGS,
    },
    PlainDirectory: {
        "national": [False, True],
        "position": POSITIONS,
        "miles": MILES,
        "categories": _seldom(CATEGORIES, odds=2),
        "active": ACTIVE,
        "brand": ["a", "b"],
        "country": ["", "", *COUNTRIES],
    },
    PlainCatalogue: {
        "own_towns": [True, True, False],
        "links_per_page": [14, 14, 8, 9, 20],
        "localities_per_customer": [20, 20, 20, 1, 2, 3],
        "rules": [(), (), (), (), (RULES[0],), tuple(RULES)],
    },
}
SIZES = {
    PlainLocality: [1, 1, 2, 3, 3, 6, 6, 12, 16, 16] * 3 + [0],
    PlainKeyword: [1, 1, 2, 3, 6],
    PlainCustomer: [1, 2, 3, 5, 9, 12, 18, 18],
    PlainBranch: [1, 1, 1, 2, 3, 4],
    PlainDirectory: [1, 2, 2, 3, 3, 5, 5, 10] * 3 + [0],
}
BRANCH_EVENTS = ["new", "close or reopen", "move", "edit"]
SEEDS = st.integers(0, 2**32)


def _cells(kind, *seed):
    """Hypothesis draws one seed per row. Left to draw each cell, it makes mostly empty catalogues."""
    draw = random.Random(repr(seed))
    cells = {field: draw.choice(values) for field, values in VALUES[kind].items()}
    if kind is PlainCustomer:
        keys = KEYS[PlainBranch][: draw.choice(SIZES[PlainBranch])]
        cells["branches"] = tuple(PlainBranch(key, **_cells(PlainBranch, key, *seed)) for key in keys)
    return cells


@st.composite
def catalogues(draw):
    tables = {}
    for name, kind in TABLES.items():
        keys = KEYS[kind][: random.Random(f"{name} {draw(SEEDS)}").choice(SIZES[kind])]
        seeds = {key: draw(SEEDS) for key in keys}
        tables[name] = tuple(kind(key, **_cells(kind, key, seed)) if seed else kind(key) for key, seed in seeds.items())
    seed = draw(SEEDS)
    return PlainCatalogue(**tables, **(_cells(PlainCatalogue, seed) if seed else {}))


def _edited(row, draw):
    field, values = draw.choice(list(VALUES[type(row)].items()))
    return replace(row, **{field: draw.choice([value for value in values if value != getattr(row, field)])})


def with_a_branch_changed(catalogue, event, seed):
    """The catalogue after one of `BRANCH_EVENTS` at one customer. With no room for a new branch, one is edited."""
    draw, customers = random.Random(seed), list(catalogue.customers)
    customer = draw.randrange(len(customers))
    branches = list(customers[customer].branches)
    index = draw.randrange(len(branches))
    if event == "new" and len(branches) < len(KEYS[PlainBranch]):
        branches.append(PlainBranch(KEYS[PlainBranch][len(branches)], **_cells(PlainBranch, seed)))
    elif event == "close or reopen":
        branches[index] = replace(branches[index], open=not branches[index].open)
    elif event == "move":
        elsewhere = [position for position in POSITIONS if position != branches[index].position]
        branches[index] = replace(branches[index], position=draw.choice(elsewhere))
    else:
        branches[index] = _edited(branches[index], draw)
    customers[customer] = replace(customers[customer], branches=tuple(branches))
    return replace(catalogue, customers=tuple(customers))


def with_hosting_changed(catalogue, seed):
    """The catalogue after one customer has changed between pages and a listing, or has lost or gained a domain."""
    draw, customers = random.Random(seed), list(catalogue.customers)
    index = draw.randrange(len(customers))
    hosting = draw.choice([hosting for hosting in HOSTINGS if hosting != customers[index].hosting])
    customers[index] = replace(customers[index], hosting=hosting)
    return replace(catalogue, customers=tuple(customers))


def changed(catalogue, seed):
    """The catalogue with one row added, one cell edited or one setting moved. As in life, no row is deleted."""
    draw = random.Random(seed)
    name = draw.choice([*TABLES, "customers", "customers", "branches", "branches", "branches", "directories", None])
    if not name:
        return _edited(catalogue, draw)
    if name == "branches":
        return with_a_branch_changed(catalogue, draw.choice(BRANCH_EVENTS), draw.random())
    kind, rows = TABLES[name], list(getattr(catalogue, name))
    if len(rows) < len(KEYS[kind]) and (not rows or draw.random() < 0.2):
        rows.append(kind(KEYS[kind][len(rows)], **_cells(kind, seed)))
    else:
        index = draw.randrange(len(rows))
        rows[index] = _edited(rows[index], draw)
    return replace(catalogue, **{name: tuple(rows)})
