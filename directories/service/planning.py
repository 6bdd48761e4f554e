"""Plans the rows that are given as fields: cleans them as an import does, among only the rows that they concern."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from .. import bulk
from ..bulk import Values
from ..errors import Cause, InvalidValue
from ..importing.branch_values import BranchReader
from ..importing.candidates import Candidate
from ..importing.categories import category_spellings
from ..importing.hosting import recognise_listings
from ..importing.identity import describe_key, follow_first_ids
from ..importing.keywords import KeywordPlanner
from ..importing.localities import import_placer
from ..importing.plan import Edit, ImportPlan, Problem
from ..importing.rows import IncomingRow, accepted, clean_rows, refuse_repeats, report_refused
from ..importing.sheets import Sheet
from ..importing.site_rows import split_lists
from ..importing.site_values import BRANCH_CLEANERS, CUSTOMER_CLEANERS, DIRECTORY_CLEANERS, directory_of_row
from ..importing.text_scopes import ScopeFinder
from ..importing.texts import SCOPE_COLUMNS, clean_text_rows, compare_text, stored_key
from ..models import Text
from ..page_texts import TOO_MANY_TEXTS, has_room_for_texts
from ..values import clean_id, clean_text
from .customers import customer_of_rows, website_cell
from .fields import cell_of, cells_of, sheet_of
from .related import load_related, site_ids
from .sites import plan_candidates
from .types import FieldProblem, NotFound, Refused, RowKind, RowWrite, Written


@dataclass
class _Row:
    """One `RowWrite` on its way through the plan."""

    index: int
    kind: RowKind
    key: str
    customer_key: str
    cells: dict[str, str]
    must_exist: bool
    row_id: int | None = None  # That of the stored row which it turns out to be.
    edits: list[Edit] = field(default_factory=list)

    @property
    def sheet(self) -> Sheet:
        return sheet_of(self.index, self.kind, self.cells)


def field_problem(problem: Problem) -> FieldProblem:
    """Return an error or a warning of the importer's as the service reports it."""
    cause = Cause.of(problem.cause)
    return FieldProblem(problem.row, cause.column, cause.beside_field)


def errors_in(plan: ImportPlan) -> list[FieldProblem]:
    """Return what is wrong with a plan's rows. That includes a cell which a file would only pass over."""
    ignored = [warning for warning in plan.warnings if Cause.of(warning.cause).ignores_cell]
    return list(map(field_problem, [*plan.faults, *ignored]))


def clean_key(text: str) -> str:
    """Return the id by which a site or a branch is addressed, or raise `InvalidValue`."""
    if not (key := clean_id(cell_of("id", text))):
        raise InvalidValue("the id is empty")
    return key


class WritePlan:
    """What writing some rows would do. They are given by their index among all the rows of the write."""

    def __init__(self, writes: Mapping[int, RowWrite]) -> None:
        self.problems: list[FieldProblem] = []
        self.not_found: list[FieldProblem] = []
        self._rows = {index: row for index, write in writes.items() if (row := self._read(index, write))}
        self.plan = ImportPlan(category_spellings=category_spellings([row.sheet for row in self._rows.values()]))

        self._load()
        self._keywords = KeywordPlanner(self.plan, self._keyword_sheets(), sync=False, stored=self._related.keywords)
        self._plan_sites()
        self._keywords.finish()
        self._collect_edits()
        self._plan_texts()

    def raise_problems(self) -> None:
        """Raise `Refused` if anything is wrong."""
        problems = [*self.problems, *errors_in(self.plan)]
        if problems:
            raise Refused(sorted({*problems, *self.not_found}))
        if self.not_found:
            raise NotFound(sorted(self.not_found))

    def written(self) -> dict[int, Written]:
        """Return what becomes of each row, by its index. New rows have their ids once the plan is applied."""
        warnings = defaultdict(list)
        for warning in self.plan.warnings:
            warnings[warning.row].append(field_problem(warning))
        written = {}
        for index, row in self._rows.items():
            added = next((edit for edit in row.edits if edit.kind == row.kind and edit.action == "added"), None)
            changed = any(edit.action != "unchanged" for edit in row.edits)
            written[index] = Written(added.row_id if added else row.row_id, bool(added), changed, warnings[index])
        return written

    def _read(self, index: int, write: RowWrite) -> _Row | None:
        """Return a row with its keys and cells, or `None` if it cannot be told which row it is."""
        cells = cells_of(index, write.kind, write.fields, self.problems)
        key = customer_key = ""
        try:
            if write.kind == "keyword":
                key = clean_text(cell_of("id", write.id), 200)
            elif write.kind != "text":
                key = clean_key(write.id)
            if write.kind == "branch":
                customer_key = clean_key(write.customer)
        except InvalidValue as error:
            self.problems.append(FieldProblem(index, "id", str(error)))
            return None
        return _Row(index, write.kind, key, customer_key, cells, write.must_exist)

    def _of_kind(self, kind: RowKind) -> list[_Row]:
        return [row for row in self._rows.values() if row.kind == kind]

    def _cells_in(self, *columns: str) -> set[str]:
        return {row.cells[name] for row in self._rows.values() for name in columns if name in row.cells}

    def _lacks(self, row: _Row, what: str) -> None:
        self.not_found.append(FieldProblem(row.index, "id", f"there is no {what}"))
        del self._rows[row.index]

    def _load(self) -> None:
        customers = {row.key for row in self._of_kind("customer")} | {
            row.customer_key for row in self._of_kind("branch")
        }
        directories = {row.key for row in self._of_kind("directory")}
        self._related = load_related(
            [*site_ids("customer", customers).values(), *site_ids("directory", directories).values()],
            addresses=self._cells_in("domain", "pages_url"),
            phrases=self._cells_in("keywords") | {row.key for row in self._of_kind("keyword")},
            categories=self._cells_in("categories"),
        )
        self._stored: dict[str, dict[str, Values]] = {
            kind: {site["key"]: site for site in self._related.sites if site["kind"] == kind}
            for kind in ("customer", "directory")
        }

    def _keyword_sheets(self) -> list[Sheet]:
        for row in self._of_kind("keyword"):
            typed, row.key = row.key, row.key.casefold()
            stored = self._related.keywords.get(row.key, {})
            if row.must_exist and not stored:
                self._lacks(row, f"keyword “{typed}”")
                continue
            row.row_id = stored.get("id")
            row.cells["phrase"] = row.cells.get("phrase") or stored.get("phrase", typed)
            if " ".join(row.cells["phrase"].split()).casefold() != row.key:
                cause = f"it may differ from “{typed}” only in letter case; rename a keyword in the admin"
                self.problems.append(FieldProblem(row.index, "phrase", cause))
            if row.must_exist:
                row.cells.setdefault("status", stored["status"])
        return [row.sheet for row in self._of_kind("keyword")]

    def _site_rows(self, kind: RowKind) -> list[IncomingRow]:
        """Clean the customers' or the directories' rows. A stored site's row need not repeat what a file must give."""
        for row in self._of_kind(kind):
            stored = self._stored[kind].get(row.key, {})
            if row.must_exist and not stored:
                self._lacks(row, f"{kind} with the id “{row.key}”")
                continue
            required = {"id": row.key, "name": stored.get("name", ""), "domain": website_cell(stored)}
            if kind == "directory":
                required["scope"] = stored.get("scope", "")
                if row.must_exist:
                    required["status"] = stored["status"]
            row.cells = required | row.cells
        sheets = [row.sheet for row in self._of_kind(kind)]
        if kind == "customer":
            rows = clean_rows(sheets, {**CUSTOMER_CLEANERS, "id": str}, sync=False, may_be_empty=["domain"])
            recognise_listings(self.plan, rows, self._stored[kind], list_without_site=False)
        else:
            rows = clean_rows(sheets, {**DIRECTORY_CLEANERS, "id": str}, sync=False)
        split_lists(rows, self._keywords)
        refuse_repeats(rows, describe_key)
        return rows

    def _branch_rows(self, customer_keys: set[str]) -> list[IncomingRow]:
        """Clean the branches' rows. `customer_keys` are those of the customers that have a row of their own."""
        cleaners = {name: clean for name, clean in BRANCH_CLEANERS.items() if name != "domain"}
        rows = []
        for row in self._of_kind("branch"):
            customer = self._stored["customer"].get(row.customer_key, {})
            ids = {branch["key"] or customer["key"] for branch in customer.get("branches", ())}
            if not customer and row.customer_key not in customer_keys:
                self._lacks(row, f"customer with the id “{row.customer_key}”")
            elif row.must_exist and row.key not in ids:
                self._lacks(row, f"branch of this customer with the id “{row.key}”")
            else:
                [incoming] = clean_rows([row.sheet], cleaners, sync=False, may_be_empty=["name"])
                incoming.is_branch, incoming.key, incoming.branch_key = True, row.customer_key, row.key
                rows.append(incoming)
        return rows

    def _plan_sites(self) -> None:
        directories, customers = self._site_rows("directory"), self._site_rows("customer")
        stored = self._stored["customer"]
        follow_first_ids(customers, {site["domain"]: site for site in stored.values() if site["domain"]}, stored)
        branches = self._branch_rows({row.key for row in customers})
        if not (directories or customers or branches):
            return

        reader = BranchReader(import_placer(self.plan), keeps_web_pages=True, typed=True)
        candidates: list[Candidate] = []
        for row in accepted(directories):
            with row.refused_if_invalid():
                candidates.append(directory_of_row(row, self._stored["directory"].get(row.key, {}), reader.placer))
        rows_by_customer = defaultdict(list)
        for row in [*customers, *branches]:
            rows_by_customer[row.key].append(row)
        patches = {index for index, row in self._rows.items() if row.must_exist}
        for key, rows in rows_by_customer.items():
            if candidate := customer_of_rows(rows, stored.get(key, {}), reader, patches):
                candidates.append(candidate)

        for candidate in plan_candidates(
            self.plan, candidates, self._related.sites, self._keywords, takes_domains=True
        ):
            self._note_stored_rows(candidate)
        for kind, rows in ("directory", directories), ("customer", customers), ("branch", branches):
            report_refused(self.plan, kind, rows)

    def _note_stored_rows(self, candidate: Candidate) -> None:
        """Note which stored site or branch each of an accepted site's rows is."""
        if not candidate.row.is_branch:
            self._rows[candidate.row.raw.number].row_id = candidate.stored.get("id")
        for branch in candidate.branches:
            if branch.row and branch.row.is_branch:
                row = self._rows[branch.row.raw.number]
                row.row_id, row.key = branch.stored.get("id"), str(branch.will_have("key"))

    def _collect_edits(self) -> None:
        """Give each row the edits that it made. Those of a branch count for its customer too."""
        edits = defaultdict(list)
        for edit in self.plan.edits:
            edits[edit.kind, edit.customer_key, edit.key].append(edit)
            if edit.kind == "branch":
                edits["customer", "", edit.customer_key].append(edit)
        for row in self._rows.values():
            row.edits = edits.get((row.kind, row.customer_key, row.key), [])

    def _plan_texts(self) -> None:
        if not (given := self._of_kind("text")):
            return
        finder = ScopeFinder(self.plan, {name: self._cells_in(name) for name in SCOPE_COLUMNS})
        rows = clean_text_rows([row.sheet for row in given], finder, sync=False, may_be_empty=["text"])
        keys = set(map(stored_key, accepted(rows)))
        texts = {text["key"]: text for text in bulk.among(Text.objects.values("id", "key", "text"), "key", keys)}
        for incoming in accepted(rows):
            row, stored = self._rows[incoming.raw.number], texts.get(stored_key(incoming))
            if row.must_exist and not stored:
                self._lacks(row, "text for this site, keyword and locality")
            elif "text" in incoming.values or stored:
                incoming.values.setdefault("text", stored and stored["text"])
                edits_before = len(self.plan.edits)
                compare_text(self.plan, incoming, stored)
                row.row_id, row.edits = stored and stored["id"], self.plan.edits[edits_before:]
            else:
                incoming.errors.append(Cause("text is empty", "text"))
        report_refused(self.plan, "text", rows)
        added = [row for row in given if row.edits and row.edits[0].action == "added"]
        if added and not has_room_for_texts(len(added)):
            self.problems.append(FieldProblem(added[-1].index, "", TOO_MANY_TEXTS))
