"""Plans a model instance, which a form has cleaned already. Its values take the place of a row's cells."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import models

from tables import Row

from ..branches import branch_time_zone
from ..bulk import Values
from ..history import Journal
from ..importing.branch_rows import CLOSED, OPEN, refuse_too_many
from ..importing.branch_values import BRANCH_VALUES, named_towns
from ..importing.candidates import Candidate, PlannedBranch
from ..importing.keywords import KeywordPlanner, load_keywords
from ..importing.plan import ImportPlan
from ..importing.rows import IncomingRow, report_refused
from ..importing.site_values import check_directory
from ..importing.text_scopes import ANY, Named
from ..importing.texts import TextEdit
from ..models import Branch, Keyword, Site, Text
from ..placing import Placer
from ..records import history_values, record
from ..slugs import assign_slugs, keyword_claim
from .customers import settle_status, stored_customer
from .related import load_related
from .sites import plan_candidates


@dataclass(frozen=True)
class Draft:
    """A row as a form would have it. It has no `pk` if it is new."""

    row: Site | Branch | Keyword | Text
    lists: Mapping[str, Collection[Any]] = field(default_factory=dict)  # A site's new categories or keywords.
    branch: Branch | None = None  # One of a customer's branches, to be saved with it.
    town_keys: Collection[str] | None = None  # The localities that the branch names, if they change.


def plan_draft(draft: Draft) -> ImportPlan:
    """Work out what saving a draft would do, without writing anything."""
    plan = ImportPlan()
    if isinstance(draft.row, Keyword):
        _plan_keyword(plan, draft.row)
    elif isinstance(draft.row, Text):
        _plan_text(plan, draft.row)
    elif isinstance(draft.row, Branch):
        _plan_site(plan, draft, None, draft.row)
    else:
        _plan_site(plan, draft, draft.row, draft.branch)
    return plan


def finish_draft(draft: Draft, plan: ImportPlan, journal: Journal, former: Text | None) -> None:
    """Give the draft's instances their ids and their values as stored. `former` is a text as it was before."""
    row = draft.row
    kind = row.kind if isinstance(row, Site) else row._meta.model_name
    row.pk = row.pk or next(edit.row_id for edit in plan.edits if edit.kind == kind and edit.action == "added")
    if draft.branch and not draft.branch.pk:
        draft.branch.pk = Branch.objects.filter(customer=row.pk).latest("pk").pk
    for instance in filter(None, (row, draft.branch)):
        instance._state.adding = False
        instance.refresh_from_db()
    if isinstance(row, Text) and former and former.customer_id not in (None, row.customer_id):
        record(journal, former, "removed", history_values(former), {})  # The customer that lost it shows that too.


def _changed_values(row: models.Model, stored: Values) -> Values:
    """Return the columns that staff can edit and that differ from the stored ones, or from a new row's defaults."""
    values = {}
    for column in row._meta.concrete_fields:
        if column.editable and not column.primary_key and not column.is_relation:
            value = getattr(row, column.attname)
            if value != (stored[column.attname] if stored else column.get_default()):
                values[column.attname] = str(value) if isinstance(value, models.Choices) else value
    return values


def _plan_site(plan: ImportPlan, draft: Draft, site: Site | None, branch: Branch | None) -> None:
    """Plan a site, a branch, or a customer with one of its branches."""
    site_id = site.pk if site else branch and branch.customer_id
    related = load_related(
        [site_id] if site_id else [],
        addresses=[site.domain, site.pages_url] if site else [],
        phrases=[keyword.phrase for keyword in draft.lists.get("keywords", ())],
        categories=[category.name for category in draft.lists.get("categories", ())],
    )
    stored = next((one for one in related.sites if one["id"] == site_id), {})
    keywords = KeywordPlanner(plan, [], sync=False, stored=related.keywords)
    row = IncomingRow("", Row(0, {}), {}, [], site.key if site else stored["key"])
    candidate = _site_candidate(row, site, draft.lists, stored, keywords) if site else stored_customer(row, stored)

    if candidate.kind == "directory":
        with row.refused_if_invalid():
            check_directory(candidate.values, stored, Placer(), candidate.warn)
    else:
        if branch:
            _add_branch(candidate, branch, draft.town_keys, with_customer=site is not None)
        has_new_status = site is not None and site.status != stored.get("status")
        settle_status(candidate, candidate.values["status"] if has_new_status else None)
    if not row.errors:
        # Whoever types the domain of a customer that has quit is likelier to mean that customer than a new one.
        plan_candidates(plan, [candidate], related.sites, keywords, takes_domains=False)
    report_refused(plan, candidate.kind, [row])
    keywords.finish()


def _site_candidate(
    row: IncomingRow, site: Site, lists: Mapping[str, Collection[Any]], stored: Values, keywords: KeywordPlanner
) -> Candidate:
    branches = [PlannedBranch(None, branch, {}) for branch in stored.get("branches", ())]
    candidate = Candidate(str(site.kind), [row], stored, branches=branches, keyword_rows=[row], names_retired=True)
    values = candidate.values = _changed_values(site, stored)
    values |= {"name": site.name, "domain": site.domain, "status": str(site.status)}
    if site.kind == Site.Kind.CUSTOMER:
        values["hosting"] = str(site.hosting)
        for name in BRANCH_VALUES:  # A site's own position and country are a directory's.
            values.pop(name, None)
    row.values["status"] = values["status"]

    categories = tuple(sorted(category.name.lower() for category in lists.get("categories", ())))
    if "categories" in lists and categories != stored.get("categories", ()):
        values["categories"] = categories
    if "keywords" in lists:
        values["keywords"] = tuple(sorted(keyword.phrase.casefold() for keyword in lists["keywords"]))
        # Only a keyword that it gains is revived.
        kept = keywords.staying_retired().intersection(stored.get("keywords", ()))
        row.values["keywords"] = [one.phrase for one in lists["keywords"] if one.phrase.casefold() not in kept]
    return candidate


def _add_branch(customer: Candidate, branch: Branch, town_keys: Collection[str] | None, *, with_customer: bool) -> None:
    planned = next((one for one in customer.branches if one.stored["id"] == branch.pk), None)
    stored = planned.stored if planned else {}
    values = _changed_values(branch, stored)
    values |= {"country": branch.country, "placed_by": str(branch.placed_by)}
    values["time_zone"] = branch_time_zone(vars(branch))
    if town_keys is not None:
        values |= named_towns(Placer(), tuple(sorted(town_keys)), vars(branch), stored)

    is_sole = all(other is planned for other in customer.branches)
    if with_customer and is_sole and BRANCH_VALUES.issuperset(values):
        customer.values |= values  # They are one change, as in a file with a row for each customer.
        return
    if "status" in values or not stored:
        values |= OPEN if branch.status == Branch.Status.OPEN else CLOSED  # Staff's word ends a hold.
    if planned:
        planned.row, planned.values = customer.row, values
    else:
        customer.branches.append(PlannedBranch(customer.row, {}, values | {"key": branch.key}))
        refuse_too_many(customer.rows, len(customer.branches))


def _plan_keyword(plan: ImportPlan, keyword: Keyword) -> None:
    stored = next(iter(load_keywords("id", [keyword.pk] if keyword.pk else []).values()), None)
    key = keyword.phrase.casefold()
    values: Values = {
        "key": key,
        "phrase": keyword.phrase,
        "category": keyword.category.name.lower() if keyword.category else "",
        "scope": str(keyword.scope),
        "status": str(keyword.status),
        "implied": False,  # It now stays even when no customer names it.
    }
    claim = keyword_claim(keyword.pk, key)
    if not stored or claim != keyword_claim(keyword.pk, stored["key"]):
        [values["slug"]] = assign_slugs(Keyword, [claim])
    plan.compare("keyword", keyword.phrase, stored, values)


def _plan_text(plan: ImportPlan, text: Text) -> None:
    new = history_values(text)
    kinds = {"site": text.site.kind if text.site else "", "keyword": "keyword", "locality": "locality"}
    row_ids = {name: getattr(text, f"{name}_id") for name in kinds}
    scope = tuple(Named(kind, "", row_ids[name], new[name]) if row_ids[name] else ANY for name, kind in kinds.items())
    if not text.pk:
        plan.edits.append(TextEdit("text", "", str(text), "added", None, {}, new, scope=scope, text=text.text))
        return
    stored = Text.objects.get(pk=text.pk)
    old = history_values(stored)
    if changed := [name for name in new if new[name] != old[name] or getattr(text, name) != getattr(stored, name)]:
        old, new = ({name: values[name] for name in changed} for values in (old, new))
        plan.edits.append(TextEdit("text", "", str(text), "changed", text.pk, old, new, scope=scope, text=text.text))
