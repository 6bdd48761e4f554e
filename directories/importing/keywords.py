"""Compares the keywords file, and the keywords that customers name, with what is stored.

A keyword's key is its phrase, case-folded. A keyword is *implied* when only customers' rows name it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache

from ..bulk import Values, values_among
from ..models import Category, Keyword
from ..slugs import assign_slugs, keyword_claim, keyword_slug
from ..values import clean_category, clean_item, split_at_semicolons
from .files import Sheet
from .plan import ImportPlan
from .rows import Cleaners, IncomingRow, accepted, clean_rows, missing_from, one_of, refuse_repeats, report_refused
from .staff_decisions import paused_before_retiring


@lru_cache(maxsize=10_000)  # Customers name the same few thousand over and over.
def clean_phrase(text: str) -> str:
    """Clean a keyword's phrase, and refuse one from which no slug can be made."""
    phrase = clean_item(text, 200)
    # Making a slug is slow, and it cannot fail for a phrase that starts with a plain letter or digit.
    if phrase and not (phrase[0].isascii() and phrase[0].isalnum()):
        keyword_slug(phrase)
    return phrase


CLEANERS: Cleaners = {
    "phrase": clean_phrase,
    "category": clean_category,
    "scope": one_of("local", "national", blank="local"),
    "status": one_of("active", "paused", "retired", blank="active"),  # No file has this column.
}
DEFAULTS = {"category": "", "scope": "local", "status": "active", "implied": False}


class KeywordPlanner:
    """Gathers what the files say about each keyword, then adds the differences to the plan.

    Creating it reads the keywords files. The customers' rows then have their say, and `finish` comes last.
    A write of a few rows gives the `stored` keywords that it concerns, so that the others are not read.
    """

    def __init__(
        self, plan: ImportPlan, sheets: Sequence[Sheet], sync: bool, stored: dict[str, Values] | None = None
    ) -> None:
        self.plan = plan
        self.stored = load_keywords() if stored is None else stored
        self._is_first_list = stored is None and not self.stored and not sheets  # Then every keyword is new.
        self.wanted: dict[str, Values] = {}  # The values that the files give, by key.
        self.retiring: set[str] = set()  # The keys of the stored keywords that are to be retired.

        rows = clean_rows(sheets, CLEANERS, sync)
        for row in rows:
            row.key = row.values.get("phrase", "").casefold()
        refuse_repeats(rows, lambda row: f"phrase “{row.values['phrase']}”")
        report_refused(plan, "keyword", rows)
        self._given_status = {row.key for row in rows if "status" in row.values}
        for row in accepted(rows):
            self._want(row.key, row.values | {"implied": False})
        if sync and sheets:
            self.retiring = {stored["key"] for stored in missing_from(rows, self.stored)}

    def count_per_category(self) -> Counter[str]:
        """Count the keywords that each category will have, leaving out retired ones."""
        keys = self.stored.keys() | self.wanted.keys()
        return Counter(self._planned(key, "category") for key in keys if self._is_live(key))

    def split_phrases(self, phrases: Iterable[str]) -> list[str]:
        """Split a row's phrases at semicolons, except those that are stored or listed as one keyword."""
        return [part for phrase in phrases for part in split_at_semicolons(phrase, self._has_phrase)]

    def split_categories(self, names: Iterable[str]) -> list[str]:
        """Split a row's categories at semicolons, except those that are stored or listed as one. Sort them."""
        return sorted({part for name in names for part in split_at_semicolons(name, self._has_category)})

    def _has_phrase(self, phrase: str) -> bool:
        return phrase.casefold() in self.stored or phrase.casefold() in self.wanted

    def _has_category(self, name: str) -> bool:
        return name in self._categories

    @cached_property
    def _categories(self) -> set[str]:
        stored = {name.lower() for name in Category.objects.values_list("name", flat=True)}
        return stored | {values.get("category", "") for values in self.wanted.values()}

    def ensure(self, phrase: str, row: IncomingRow) -> None:
        """Make sure that a keyword which a customer's `row` names will exist, as an implied one if need be."""
        key = phrase.casefold()
        if key in self.wanted:
            return
        if not self._is_live(key):
            self.retiring.discard(key)
            self._want(key, {"phrase": phrase, "category": "", "scope": "local", "implied": True})
            self._warn_of_implied(phrase, row)
        elif self.stored[key]["implied"] and self.stored[key]["phrase"] != phrase:
            self._want(key, {"phrase": phrase})  # An implied keyword is spelt as the customers spell it.

    def _warn_of_implied(self, phrase: str, row: IncomingRow) -> None:
        """Warn of a new keyword that may be a slip: several in one, or a known one that is misspelt."""
        if "," in phrase and row.file:
            cause = f"“{phrase}” is read as one keyword; if you meant several, separate keywords with “|” or “;”"
            self.plan.warnings.append(row.problem(cause))
        elif not self._is_first_list:
            cause = f"“{phrase}” is not a listed keyword, so it is taken as local, with no category"
            self.plan.warnings.append(row.problem(cause))

    def keep(self, keys: set[str]) -> None:
        """Do not retire these keywords, even if the keywords file lacks them."""
        self.retiring -= keys

    def retire_implied(self, still_named: set[str]) -> None:
        """Retire the implied keywords that no customer names any longer."""
        unmentioned = self.stored.keys() - self.wanted.keys() - still_named
        self.retiring |= {key for key in unmentioned if self.stored[key]["implied"]}

    def staying_retired(self) -> set[str]:
        """Return the keys of the retired keywords that this import does not revive."""
        return {key for key, stored in self.stored.items() if stored["status"] == "retired" and key not in self.wanted}

    def finish(self) -> None:
        """Give the new keywords their slugs, and add all differences to the plan."""
        # The shortest phrase gets the plain slug: "c training" before "c# training".
        new_keys = sorted(self.wanted.keys() - self.stored.keys(), key=lambda key: (len(key), key))
        slugs = assign_slugs(Keyword, [keyword_claim(None, key) for key in new_keys])
        for key, slug in zip(new_keys, slugs, strict=True):
            self.wanted[key]["slug"] = slug
        self._keep_pauses()
        for key, values in self.wanted.items():
            self.plan.compare("keyword", values["phrase"], self.stored.get(key), values)
        for key in sorted(self.retiring):
            stored = self.stored[key]
            self.plan.compare("keyword", stored["phrase"], stored, {"status": "retired"}, retiring=True)

    def _keep_pauses(self) -> None:
        """Bring a keyword that was paused when it was retired back as paused."""
        returning = (self.wanted.keys() - self._given_status) & self.stored.keys()
        keys_by_id = {self.stored[key]["id"]: key for key in returning if self.stored[key]["status"] == "retired"}
        for row_id in paused_before_retiring("keyword", keys_by_id):
            self.wanted[keys_by_id[row_id]]["status"] = "paused"

    def _want(self, key: str, values: Values) -> None:
        """Note the values that a keyword should have. A new one gets the defaults, and a retired one revives."""
        if key not in self.stored:
            values = DEFAULTS | {"key": key} | values
        elif self.stored[key]["status"] == "retired":
            values.setdefault("status", "active")
        self.wanted[key] = values

    def _planned(self, key: str, column: str) -> str:
        """Return one of the keyword's values as it will be, or "" if the keyword is unknown."""
        wanted = self.wanted.get(key, {})
        return wanted[column] if column in wanted else self.stored.get(key, {}).get(column, "")

    def _is_live(self, key: str) -> bool:
        """Say whether the keyword will be active or paused, going by what is known so far."""
        return key not in self.retiring and self._planned(key, "status") in ("active", "paused")


def load_keywords(field: str = "key", values: Collection[object] | None = None) -> dict[str, Values]:
    """Return all keywords, or those whose `field` is among `values`, by key. A category is named in lower case."""
    columns = ["id", "key", "phrase", "slug", "scope", "status", "implied", "category__name"]
    return {
        stored["key"]: {**stored, "category": (stored["category__name"] or "").lower()}
        for stored in values_among(Keyword.objects.order_by("id"), field, values, *columns)
    }
