"""The one importer, behind both `import_catalog` and the admin's upload.

`directories.service` takes forms and the API through the same checks and the same last stage.

An import has three stages, and only the last one writes:

1. Read. `files` loads each file as a `Sheet` of one of the five tables that `formats` describes. `matching`
   says which column each header is, from the user's `mapping` and other products' `layouts`.
2. Plan. `rows` cleans the cells. `localities`, `keywords`, `sites` and `texts` compare the rows with those that
   are stored, and add each difference to an `ImportPlan`. A site's rows become a `Candidate` first: through
   `site_values` when a row is a whole site (`chain_rows` if that has several branches), and through `branch_rows`
   when rows are branches.
3. Apply. `apply` writes the plan and its history.

Throughout, a row's *key* is the operator's id for it (the `key` column), and its *id* is the database's.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from django.db import transaction

from .. import bulk, holds
from ..errors import CannotImport
from ..history import IMPORT_SOURCE, Author, writing
from ..models import Keyword, Locality, Site
from ..models.places import KEYWORD_IDS, LOCALITY_IDS, SITE_IDS
from .apply import apply_plan
from .categories import category_spellings
from .failures import explaining_failures
from .files import InputFile, Sheet, load_files, read_sheets
from .formats import FORMATS
from .keywords import KeywordPlanner
from .localities import plan_localities
from .plan import ImportPlan, Problem
from .retirements import check_retirements
from .sites import plan_sites
from .texts import plan_texts

__all__ = [
    "FORMATS",
    "ImportPlan",
    "InputFile",
    "Sheet",
    "import_sheets",
    "load_files",
    "plan_import",
    "read_sheets",
]


def plan_import(
    sheets: Sequence[Sheet],
    *,
    sync: bool = False,
    keep_gazetteer: bool = False,
    branches: bool = False,
    list_without_site: bool = False,
    max_retire: Decimal | None = None,
) -> ImportPlan:
    """Work out what importing the sheets would do, without writing anything.

    With `sync`, the stored rows that are missing from a given table are retired. Without it, `keep_gazetteer`
    stops a localities file from replacing the built-in localities. With `branches`, every customers file is read
    as branches, and not only those that say so themselves. With `list_without_site`, a customer that has no
    domain of its own becomes a listing. To retire over `max_retire` percent of a table raises `TooManyRetired`.
    """
    if branches:
        sheets = [replace(sheet, has_branches=True) for sheet in sheets]
    if list_without_site:
        sheets = [replace(sheet, list_without_site=True) for sheet in sheets]
    plan = ImportPlan(category_spellings=category_spellings(sheets))
    given = {name: [sheet for sheet in sheets if sheet.table_name == name] for name in FORMATS}
    for sheet in sheets:
        plan.warnings += [Problem(sheet.name, 0, cause) for cause in _file_warnings(sheet, sync)]
        plan.warnings += [Problem(sheet.name, row, cause) for row, cause in sheet.warnings]

    if given["localities"]:
        plan_localities(plan, given["localities"], sync, keep_gazetteer)

    # Customers' rows can add keywords and keep them alive, so the keywords are finished after the sites.
    keywords = KeywordPlanner(plan, given["keywords"], sync)
    if given["customers"] or given["directories"]:
        plan_sites(plan, given["directories"], given["customers"], keywords, sync)
    keywords.finish()
    if given["texts"]:
        plan_texts(plan, given["texts"], sync)

    check_room_in_page_ids(plan)
    plan.errors.sort()
    plan.warnings.sort()
    if max_retire is not None:
        check_retirements(plan, max_retire)
    return plan


def import_sheets(
    sheets: Sequence[Sheet],
    user: str,
    *,
    sync: bool = False,
    skip_invalid: bool = False,
    keep_gazetteer: bool = False,
    branches: bool = False,
    list_without_site: bool = False,
    max_retire: Decimal | None = None,
    previewed: str = "",
) -> ImportPlan:
    """Plan and apply an import in one transaction, and return the plan.

    Nothing is written, and the plan's `applied` stays false, in two cases:

    - A row is invalid and `skip_invalid` is not set.
    - `previewed` is the fingerprint of a plan that the user saw, and the import would now do something else.
    """
    author = Author(user, IMPORT_SOURCE + ", ".join(sheet.name for sheet in sheets))
    with explaining_failures(), writing(author) as journal:
        plan = plan_import(
            sheets,
            sync=sync,
            keep_gazetteer=keep_gazetteer,
            branches=branches,
            list_without_site=list_without_site,
            max_retire=max_retire,
        )
        if plan.errors and not skip_invalid:
            return plan
        if previewed and previewed != plan.fingerprint():
            return plan
        apply_plan(plan, journal)
        if plan.held:
            transaction.on_commit(lambda: holds.mail_notice(plan.held), robust=True)
    return plan


def _file_warnings(sheet: Sheet, sync: bool) -> list[str]:
    """Return the warnings that are about a file as a whole."""
    warnings = []
    if sheet.table.ignored:
        names = ", ".join(name[:40] for name in sheet.table.ignored[:30])
        warnings.append(f'these columns are not used: {names}; to read one, map it, as --map "HEADER=COLUMN" does')
    if sheet.table.guessed_encoding:
        warnings.append(f"it is not UTF-8 and was read as {sheet.table.guessed_encoding}; check names with accents")
    if not sheet.table.rows:
        warnings.append("it has a header and no rows")
    elif sheet.table.rows[-1].looks_cut_off and not sync:  # A sync refuses that row.
        warnings.append("it may be cut off: its last row is shorter than all the others and has no line end")
    return warnings


def check_room_in_page_ids(plan: ImportPlan) -> None:
    """Refuse an import whose new rows would get ids too large to be packed into a page id."""
    added = Counter(edit.kind for edit in plan.edits if edit.row_id is None)
    for model, count, limit in [
        (Locality, added["locality"], LOCALITY_IDS),
        (Keyword, added["keyword"], KEYWORD_IDS),
        (Site, added["customer"] + added["directory"], SITE_IDS),
    ]:
        if count and bulk.last_id(model) + count >= limit:
            name = model._meta.verbose_name_plural
            raise CannotImport(f"A catalogue holds fewer than {limit:,} {name}, retired ones included.")
