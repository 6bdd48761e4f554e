"""What the sites' rows mean for the keywords: which are added, kept and retired, and which categories are empty."""

from collections import Counter, defaultdict

from ..bulk import Values
from .candidates import Candidate
from .keywords import KeywordPlanner
from .plan import ImportPlan
from .rows import IncomingRow


def settle_keywords(
    keywords: KeywordPlanner, candidates: list[Candidate], untouched_sites: list[Values], *, retire_implied: bool
) -> None:
    """Make sure that every keyword which a customer names will exist.

    `untouched_sites` stay as they are stored, because their rows are refused or not given, so their keywords
    stay too. With `retire_implied`, the implied keywords that nobody names any longer are retired.
    """
    named = _named_keywords(candidates)
    for phrase, row in named.values():
        keywords.ensure(phrase, row)
    still_in_use = {key for site in untouched_sites for key in site["keywords"]}
    for candidate in candidates:
        if candidate.keeps_keywords:
            still_in_use.update(candidate.stored.get("keywords", ()))
    keywords.keep(still_in_use)
    if retire_implied:
        keywords.retire_implied(named.keys() | still_in_use)
    _keep_retired_keywords(candidates, keywords.staying_retired())


def warn_of_empty_categories(
    plan: ImportPlan, candidates: list[Candidate], keywords_per_category: Counter[str]
) -> None:
    """Warn, once for each, of the categories that sites name and that no keyword has."""
    rows_by_category = defaultdict(list)
    for candidate in candidates:
        for name in candidate.values.get("categories", ()):
            if name not in keywords_per_category:
                rows_by_category[name].append(candidate.row)
    for name, (first, *others) in rows_by_category.items():
        more = f" (also in {len(others):,} more row(s))" if others else ""
        hint = "; separate categories with “|”" if "," in name or ";" in name else ""
        plan.warnings.append(first.problem(f"no keyword has the category “{name}”{more}{hint}"))


def _named_keywords(candidates: list[Candidate]) -> dict[str, tuple[str, IncomingRow]]:
    """Return, by key, each keyword that the rows name: one spelling of it, and the first row with that spelling."""
    first_row_by_phrase: dict[str, IncomingRow] = {}
    for row in (row for candidate in candidates for row in candidate.keyword_rows):
        for phrase in row.values.get("keywords", ()):
            first_row_by_phrase.setdefault(phrase, row)
    # Sorted, so that of "Plumber" and "plumber" the same one wins in any row order.
    return {phrase.casefold(): (phrase, first_row_by_phrase[phrase]) for phrase in sorted(first_row_by_phrase)}


def _keep_retired_keywords(candidates: list[Candidate], retired: set[str]) -> None:
    """Let each customer keep the retired keywords that it has, although its row does not name them.

    An export leaves out retired keywords, and importing it must not count as dropping them.
    """
    if not retired:
        return
    for candidate in candidates:
        kept = retired.intersection(candidate.stored.get("keywords", ()))
        if kept and "keywords" in candidate.values and not candidate.names_retired:
            candidate.values["keywords"] = tuple(sorted(kept.union(candidate.values["keywords"])))
