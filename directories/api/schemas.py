"""What the catalogue API takes and gives. A row's fields are the service's, which are the files' columns.

These check types alone. What a value means is checked by the service, as for a form or a file.
"""

from datetime import date
from typing import Annotated, Any, ClassVar, Literal, Self

from ninja import Schema
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StrictBool, create_model, model_validator
from pydantic_core import PydanticCustomError

from apis.errors import Fault
from apis.inputs import Moment, StrictBody, String

from .. import service
from ..importing.formats import EXTRA_PREFIX, FORMATS, TABLE_NAMES
from ..models import Branch, Keyword, OptOut, Site
from ..models.places import Scope
from ..service.fields import LISTS
from ..service.opt_outs import MAX_OPT_OUTS

MAX_ROWS = 1_000  # In a batch, and on a page of a list.
PLURALS = TABLE_NAMES | {"branch": "branches"}


def _one_of(*choices: str) -> Any:
    return Literal[choices]


def _written_out(day: object) -> object:
    if not isinstance(day, str) or "-" not in day[1:]:  # pydantic would take a number for seconds since 1970.
        raise PydanticCustomError("date", "Write a date like 2030-12-31")
    return day


def _digits(key: object) -> object:
    return str(key) if type(key) is int else key


Number = Annotated[float, Field(strict=True)]
Id = Annotated[String, BeforeValidator(_digits)]  # Many CRMs number their rows.
Day = Annotated[date, BeforeValidator(_written_out)]

# The type of each field that is not free text.
TYPES: dict[str, Any] = {
    **dict.fromkeys(LISTS, list[String]),
    **dict.fromkeys(["id", "customer"], Id),
    **dict.fromkeys(["latitude", "longitude", "radius_miles", "service_miles"], Number),
    **dict.fromkeys(["hide_address", "noindex", "noindex_without_text"], StrictBool),
    "weight": Annotated[int, Field(strict=True)],
    "scope": _one_of(*Scope.values),
    "hosting": _one_of(*Site.Hosting.values),
    "rel": _one_of("", *Site.Rel.values),
    "opt_out": _one_of("", *OptOut.Direction.values),
}
# These say what is public and at which address. A program that does not know of one must not undo what staff chose,
# so PUT keeps one that it leaves out, and none can be null.
KEPT_UNLESS_SENT = frozenset(
    {"status", "opt_out", "hide_address", "noindex", "noindex_without_text", "rel", "hosting", "pages_url"}
)
# The status of a row whose withdrawal is held. Sending back `quit` or `closed` would withdraw it.
HELD = "held"
STATUSES = {
    "customer": ["active", "quit", HELD],
    "branch": [*Branch.Status.values, HELD],
    "directory": ["active", "paused", "retired"],
    "keyword": Keyword.Status.values,
}
# The fields that say which row a document is. A route has them in its path, and a row of a batch in its body.
NAMING_FIELDS = {
    "customer": ["id"],
    "branch": ["customer", "id"],
    "directory": ["id"],
    "keyword": ["phrase"],
    "text": ["site", "keyword", "locality"],
}
_AUSTIN = {"address": "12 Elm St", "city": "Austin", "state": "TX", "zip": "78701"}
EXAMPLES: dict[str, dict[str, Any]] = {
    "customer": {"name": "Elm Plumbing", "domain": "elm.example", **_AUSTIN, "keywords": ["plumber"]},
    "branch": {"address": "5 Oak St", "city": "Round Rock", "state": "TX", "phone": "512-555-0101"},
    "directory": {"name": "Home Guide", "domain": "guide.example", "scope": "national"},
    "keyword": {"category": "plumbing", "scope": "local"},
    "text": {"text": "{name} answers day and night in {locality}."},
}


def fields_of(kind: Any) -> list[str]:
    """Return the fields of a kind of document in order, without a site's `x_…` ones."""
    return list(dict.fromkeys([*NAMING_FIELDS[kind], *service.FIELDS[kind]]))


def _synonyms(kind: str) -> dict[str, str]:
    """Return the field that each other name means. They are the files' other headers, with `_` between the words."""
    fields = fields_of(kind)
    columns = FORMATS[TABLE_NAMES.get(kind, "customers")].all_columns
    synonyms = {other.replace(" ", "_"): name for name in fields for other in columns.get(name, ())}
    if kind == "branch":  # A customer's id is not its branch's.
        synonyms = {other: name for other, name in synonyms.items() if name != "id"}
        synonyms |= {"branch_id": "id", "customer_id": "customer"}
    return {other: name for other, name in synonyms.items() if other not in fields}


def _extra_name(name: str) -> str:
    if not name.startswith(EXTRA_PREFIX):
        raise PydanticCustomError("unknown", f"There is no such field. One of your own must begin with {EXTRA_PREFIX}")
    return name


class Document(StrictBody):
    """What a route takes, and also what it gives, so that any answer can be sent back."""

    warnings: list[Fault] = Field(
        default_factory=list,
        description="Only in the answer to a write, if there are any. It is ignored when sent.",
        json_schema_extra={"readOnly": True},
    )

    synonyms: ClassVar[dict[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_own_names(cls, body: Any) -> Any:
        """Put each field under its own name, so that `website` becomes `domain`."""
        if not isinstance(body, dict):
            return body
        sent_as: dict[str, str] = {}
        for sent in map(str, body):
            if (earlier := sent_as.setdefault(cls.synonyms.get(sent, sent), sent)) != sent:
                raise PydanticCustomError("repeated", f"“{earlier}” and “{sent}” are the same field. Send only one")
        return {name: body[sent] for name, sent in sent_as.items()}

    def given(self) -> dict[str, Any]:
        """Return the fields that were sent."""
        return self.model_dump(mode="json", exclude_unset=True, exclude={"warnings"})


class SiteDocument(Document):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Annotated[String, AfterValidator(_extra_name)], String | None]


def _document(kind: str, description: str) -> Any:
    """Make the schema of one kind of row. Any field may be left out."""
    is_site = kind in Site.Kind.values
    types = (TYPES | {"status": _one_of(*STATUSES[kind])}) if kind in STATUSES else TYPES
    fields: Any = {}
    for name in fields_of(kind):
        may_be_null = name not in KEPT_UNLESS_SENT and name not in NAMING_FIELDS[kind]
        its_type = types.get(name, String)
        fields[name] = (its_type | None if may_be_null else its_type, Field(default_factory=lambda: None))

    def describe(schema: dict[str, Any]) -> None:
        schema.pop("propertyNames", None)
        schema |= {"examples": [EXAMPLES[kind]], "additionalProperties": False}
        if is_site:
            schema["patternProperties"] = {f"^{EXTRA_PREFIX}": {"type": ["string", "null"]}}

    base, config = SiteDocument if is_site else Document, ConfigDict(json_schema_extra=describe)
    model: Any = create_model(kind.title(), __base__=base, __config__=config, __doc__=description, **fields)
    model.synonyms = _synonyms(kind)
    return model


_OF_A_SITE = (
    f" Any field that begins with `{EXTRA_PREFIX}` is kept for templates. "
    "A column's other headers may be sent too, such as `website` for `domain`."
)
CustomerDocument: Any = _document(
    "customer", "A row of customers.csv. One that has several branches lacks the fields that are theirs." + _OF_A_SITE
)
BranchDocument: Any = _document("branch", "One place of business. Its `domain` is its own web page.")
DirectoryDocument: Any = _document("directory", "A row of directories.csv." + _OF_A_SITE)
KeywordDocument: Any = _document("keyword", "A row of keywords.csv.")
TextDocument: Any = _document("text", "A row of texts.csv. An empty site, keyword or locality means any.")


class OptOutDocument(StrictBody):
    model_config = ConfigDict(title="OptOut")
    __qualname__ = "OptOut"

    direction: Literal["inbound", "outbound", "both"] = "both"
    directory: String = Field("", description="A directory's id. Empty: all directories.")
    reason: String = ""
    starts_on: Day | None = Field(None, description="Null: at once.")
    ends_on: Day | None = Field(None, description="Its last day. Null: until lifted.")


class OptOuts(Document):
    """All of one customer's opt-outs."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"opt_outs": [{"direction": "both"}]}]})

    opt_outs: list[OptOutDocument] = Field(max_length=MAX_OPT_OUTS)


class ListQuery(Schema):
    limit: int = Field(100, ge=1, le=MAX_ROWS)
    after: String | None = Field(None, description="The `next` of the page before.")
    changed_since: Moment | None = Field(None, description="Only rows changed after this, such as an earlier `as_of`.")


class NamedListQuery(ListQuery):
    id: String | None = Field(None, description="Only the row with this id, for one that a path cannot hold.")


class ListPage(Schema):
    next: str | None = Field(description="Pass as `after` for the next page; null on the last.")
    as_of: str = Field(description="Pass the first page's as `changed_since` next time, and no change is missed.")


class CustomersPage(ListPage):
    customers: list[CustomerDocument]


class BranchesPage(ListPage):
    branches: list[BranchDocument]


class DirectoriesPage(ListPage):
    directories: list[DirectoryDocument]


class KeywordsPage(ListPage):
    keywords: list[KeywordDocument]


class TextsPage(ListPage):
    texts: list[TextDocument]


_BATCH_EXAMPLE: Any = {"dry_run": True, "customers": [{"id": "17", **EXAMPLES["customer"]}]}


class Batch(StrictBody):
    """Up to 1,000 rows in all. Each has the fields that name it: its `id`, and a branch its `customer` too."""

    model_config = ConfigDict(json_schema_extra={"examples": [_BATCH_EXAMPLE]})

    dry_run: StrictBool = Field(False, description="Check the rows, say what would happen, and write nothing.")
    method: Literal["PUT", "PATCH"] = Field("PUT", description="Each row is written as this method would.")
    keywords: list[KeywordDocument] = Field([], max_length=MAX_ROWS)
    directories: list[DirectoryDocument] = Field([], max_length=MAX_ROWS)
    customers: list[CustomerDocument] = Field([], max_length=MAX_ROWS)
    branches: list[BranchDocument] = Field([], max_length=MAX_ROWS)
    texts: list[TextDocument] = Field([], max_length=MAX_ROWS)

    def rows(self) -> list[tuple[str, str, Document]]:
        """Return each row with its kind, and its place in the body, such as `customers.3`."""
        kinds = "keyword", "directory", "customer", "branch", "text"
        return [
            (kind, f"{PLURALS[kind]}.{position}", row)
            for kind in kinds
            for position, row in enumerate(getattr(self, PLURALS[kind]))
        ]

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if (count := len(self.rows())) > MAX_ROWS:
            raise PydanticCustomError("too_long", f"The batch has {count:,} rows; the limit is {MAX_ROWS:,}")
        return self


class RowOutcome(Schema):
    row: str = Field(description="Its place in the batch, such as `customers.3`.")
    result: Literal["created", "changed", "unchanged"]


class BatchOutcome(Schema):
    dry_run: bool
    rows: list[RowOutcome]
    warnings: list[Fault]
