"""Reads stored rows as documents, one at a time or a page at a time. Writing one back changes nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from ..bulk import IN_LIST_LIMIT, Values, among
from ..history import changes_since
from ..importing import ImportPlan
from ..importing.formats import EXTRA_PREFIX
from ..importing.stored_sites import load_branches
from ..importing.text_scopes import ScopeFinder
from ..models import Branch, Change, Customer, Directory, Keyword, OptOut, Site, Text
from ..placing import Placer
from ..service.customers import website_cell
from .schemas import HELD, PLURALS, ListQuery, fields_of

MODELS: dict[str, Any] = {"customer": Customer, "directory": Directory, "keyword": Keyword, "text": Text}
NEVER = datetime(1970, 1, 1, tzinfo=UTC)  # The `as_of` of a catalogue that has no history.


def documents(kind: str, row_ids: Sequence[int]) -> dict[int, Values]:
    """Return the documents of these rows, by row id."""
    read = {"customer": _customers, "branch": _branches, "directory": _sites, "keyword": _keywords, "text": _texts}
    fields = fields_of(kind)
    found = {}
    for start in range(0, len(row_ids), IN_LIST_LIMIT):
        for row_id, values in read[kind](row_ids[start : start + IN_LIST_LIMIT]):
            if values.get("withdrawal_held"):
                values["status"] = HELD
            extras = {EXTRA_PREFIX + name: text for name, text in values.get("extra", {}).items()}
            found[row_id] = {name: values[name] for name in fields if name in values} | extras
    return found


def opt_outs_of(customer_row_id: int) -> Values:
    """Return all of a customer's opt-outs as one document, whoever made them."""
    columns = "direction", "directory__key", "reason", "starts_on", "ends_on"
    rows = OptOut.objects.filter(customer=customer_row_id).order_by("id").values_list(*columns)
    return {
        "opt_outs": [
            {"direction": direction, "directory": directory or "", "reason": reason}
            | {"starts_on": first and first.isoformat(), "ends_on": last and last.isoformat()}
            for direction, directory, reason, first, last in rows
        ]
    }


def branch_ids(customer_keys: Collection[str]) -> dict[tuple[str, str], int]:
    """Return the row ids of these customers' branches, by the customer's id and the branch's.

    The branch that came with its customer has no id, and goes by the customer's unless another branch has that.
    """
    branches = Branch.objects.filter(customer__kind=Site.Kind.CUSTOMER).values_list("customer__key", "key", "id")
    found = {(customer, key): row_id for customer, key, row_id in among(branches, "customer__key", customer_keys)}
    for customer in customer_keys:
        if (customer, "") in found and (customer, customer) not in found:
            found[customer, customer] = found.pop((customer, ""))
    return found


def list_page(kind: str, query: ListQuery, key: str | None = None) -> Values:
    """Return a page of customers, directories, keywords or texts, in the order of their keys."""
    as_of = _last_change()
    rows = MODELS[kind].objects.order_by("key")
    if key is not None:
        rows = rows.filter(key=key)
    if query.after:
        rows = rows.filter(key__gt=query.after)
    if query.changed_since:
        rows = rows.filter(_changed(kind, query.changed_since))
    return _page(kind, list(rows.values_list("key", "id")[: query.limit + 1]), query.limit, as_of)


def branches_page(customer: Customer, query: ListQuery, key: str | None = None) -> Values:
    """Return a page of one customer's branches. They are few enough to be sorted here, by the ids that they go by."""
    as_of = _last_change()
    rows = sorted((name, row_id) for (_, name), row_id in branch_ids([customer.key]).items() if key in (None, name))
    if query.after is not None:
        rows = [row for row in rows if row[0] > query.after]
    if query.changed_since:
        changes = changes_since(query.changed_since).filter(customer_id=customer.pk)
        # A file with a row for each customer records a change to its one branch as the customer's.
        if not changes.filter(kind="customer").exists():
            changed = set(changes.filter(kind="branch").values_list("row_id", flat=True))
            rows = [row for row in rows if row[1] in changed]
    return _page("branch", rows, query.limit, as_of)


def _page(kind: str, rows: list[tuple[str, int]], limit: int, as_of: str) -> Values:
    """`rows` are keys and row ids. One more than `limit` shows that there is a next page."""
    row_ids = [row_id for _, row_id in rows[:limit]]
    found = documents(kind, row_ids)
    return {
        PLURALS[kind]: [found[row_id] for row_id in row_ids if row_id in found],  # A text may just have been deleted.
        "next": rows[limit - 1][0] if len(rows) > limit else None,
        "as_of": as_of,
    }


def _last_change() -> str:
    """Return when the catalogue last changed.

    Writers stamp their changes under the lock, so one that has not yet committed will be later than this. It may be
    earlier than the present time, which therefore would not do.
    """
    moment = Change.objects.aggregate(last=Max("at"))["last"] or NEVER
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


def _changed(kind: str, since: datetime) -> Q:
    """Return the condition that a row has changed since then. Every way of writing one leaves a history."""
    changes = changes_since(since).order_by()

    def edited(its_kind: str) -> QuerySet:
        """Return the ids of the keywords, categories or localities whose names in a document may have changed."""
        return changes.filter(kind=its_kind).exclude(action=Change.Action.ADDED).values("row_id")

    itself = Q(pk__in=changes.filter(kind=kind).values("row_id"))
    if kind == "text":
        return itself
    if kind == "keyword":
        return itself | Q(category__in=edited("category"))
    category = Q(pk__in=Site.categories.through.objects.filter(category__in=edited("category")).values("site"))
    if kind == "directory":
        return itself | category
    return (
        Q(pk__in=changes.filter(kind__in=["customer", "branch", "optout"]).values("customer_id"))
        | category
        | Q(pk__in=Site.keywords.through.objects.filter(keyword__in=edited("keyword")).values("site"))
        | Q(pk__in=Branch.objects.filter(localities__in=edited("locality")).values("customer"))
    )


def _sites(row_ids: Sequence[int]) -> Iterator[tuple[int, Values]]:
    categories = _lists(Site.categories.through.objects.filter(site__in=row_ids), "category__name")
    for site in Site.objects.filter(pk__in=row_ids).values():
        yield site["id"], site | {"id": site["key"], "categories": categories[site["id"]]}


def _customers(row_ids: Sequence[int]) -> Iterator[tuple[int, Values]]:
    # A retired keyword is left out, because writing it back would revive it.
    memberships = Site.keywords.through.objects.filter(site__in=row_ids).exclude(keyword__status="retired")
    keywords = _lists(memberships, "keyword__phrase")
    from_column = OptOut.objects.filter(customer__in=row_ids, source=OptOut.Source.IMPORT)
    opt_outs = dict(from_column.values_list("customer_id", "direction"))
    others = Branch.objects.filter(customer=OuterRef("customer")).exclude(pk=OuterRef("pk"))
    sole_branches = load_branches(Branch.objects.filter(~Exists(others), customer__in=row_ids))
    placer = Placer()
    for row_id, site in _sites(row_ids):
        # These are a directory's own, and a customer's only through its branch.
        del site["latitude"], site["longitude"], site["country"]
        customer = site | {"keywords": keywords[row_id], "opt_out": opt_outs.get(row_id, "")}
        for branch in sole_branches.get(row_id, ()):
            customer = _branch_values(branch, placer) | customer
            customer["domain"] = website_cell(customer)  # As in a file, the bare domain would remove the web page.
        yield row_id, customer


def _branches(row_ids: Sequence[int]) -> Iterator[tuple[int, Values]]:
    branches, placer = Branch.objects.filter(pk__in=row_ids), Placer()
    customer_keys = set(branches.values_list("customer__key", flat=True))
    names = {row_id: name for name, row_id in branch_ids(customer_keys).items()}
    for of_customer in load_branches(branches).values():
        for branch in of_customer:
            customer, key = names[branch["id"]]
            own = {"customer": customer, "id": key, "domain": branch["web_page"]}
            yield branch["id"], _branch_values(branch, placer) | own


def _branch_values(branch: Values, placer: Placer) -> Values:
    towns = placer.locality_names(branch["locality_keys"], branch)
    values = branch | {"localities": towns.split("|") if towns else []}
    if branch["placed_by"] != Branch.PlacedBy.COORDINATES:
        # Coordinates that were worked out from the address would come back as given ones.
        values["latitude"] = values["longitude"] = None
    return values


def _keywords(row_ids: Sequence[int]) -> Iterator[tuple[int, Values]]:
    for row in Keyword.objects.filter(pk__in=row_ids).values("id", "phrase", "scope", "status", "category__name"):
        yield row["id"], row | {"category": row["category__name"] or ""}


def _texts(row_ids: Sequence[int]) -> Iterator[tuple[int, Values]]:
    town = cache(ScopeFinder(ImportPlan()).locality_cell)
    columns = "id", "site__domain", "site__key", "keyword__phrase", "locality__key", "text"
    for row_id, domain, key, phrase, locality, text in Text.objects.filter(pk__in=row_ids).values_list(*columns):
        scope = {"site": domain or key or "", "keyword": phrase or "", "locality": town(locality) if locality else ""}
        yield row_id, scope | {"text": text}


def _lists(memberships: QuerySet, name: str) -> defaultdict[int, list[str]]:
    """Return each site's categories or keywords, sorted, by the site's row id."""
    lists = defaultdict(list)
    for site_id, item in sorted(memberships.values_list("site_id", name)):
        lists[site_id].append(item)
    return lists
