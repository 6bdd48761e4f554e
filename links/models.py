"""The stored link graph.

These tables have no foreign keys to the catalogue: on SQLite they live in another file. They are
written in bulk by `links.database`, and read as of a build, because during a build and after a crash
or a rollback the newest rows are not the published ones. As of build B, the graph is the `Page` rows
with `built_in <= B` plus the `PastPage` rows with `built_in <= B < replaced_in`.
"""

import json
import zlib
from typing import Any

from django.db import models
from django.db.models import Q

ReportEntry = dict[str, Any]
Report = dict[str, list[ReportEntry]]  # From a list's name to its sites. See `links.nightly.report`.

SITES_IN_REPORT = 100  # Of each list, in `Build.report`. One list can name every customer once for each directory.


class BuildManager(models.Manager["Build"]):
    """Leaves the large columns unread until they are used."""

    def get_queryset(self) -> models.QuerySet["Build"]:
        return super().get_queryset().defer("report", "packed_report", "snapshot", "site_state", "content_digests")


class Build(models.Model):
    """One run of `build_links`. A run that publishes gives the graph its number."""

    class Status(models.TextChoices):
        RUNNING = "running"
        PUBLISHED = "published"
        UNCHANGED = "unchanged"
        REFUSED = "refused"
        FAILED = "failed"
        ROLLED_BACK = "rolled_back"

    status = models.CharField(max_length=11, choices=Status, default=Status.RUNNING)
    message = models.TextField(blank=True)  # Why it was refused or failed.
    started_by = models.CharField(max_length=300)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    published_at = models.DateTimeField(null=True)

    phase = models.CharField(max_length=20, blank=True)
    passes = models.IntegerField(default=0)
    passes_written = models.IntegerField(default=0)

    pages = models.BigIntegerField(default=0)
    links = models.BigIntegerField(default=0)
    pages_added = models.BigIntegerField(default=0)
    pages_removed = models.BigIntegerField(default=0)
    links_added = models.BigIntegerField(default=0)
    links_removed = models.BigIntegerField(default=0)
    link_rows_written = models.BigIntegerField(default=0)  # Inserted or deleted; a link that moves is both.
    pages_published = models.BigIntegerField(default=0)  # Page records written, homes and lists included.

    seconds = models.FloatField(default=0)
    phase_seconds = models.JSONField(default=dict)
    peak_memory = models.BigIntegerField(default=0)  # Bytes, all local processes of the build together.
    report = models.JSONField(default=dict)  # The first sites of each list. See `whole_report`.
    report_counts = models.JSONField(default=dict)  # The true length of each list.

    # Kept for the published build and the one before it. See `links.graph.snapshot` and `links.nightly.sites`.
    snapshot_digest = models.CharField(max_length=64, blank=True)
    snapshot = models.BinaryField(default=b"")
    site_state = models.BinaryField(default=b"")
    content_digests = models.BinaryField(default=b"")  # Of the content records that it needs. See `pack_digests`.
    packed_report = models.BinaryField(default=b"")  # The whole report, compressed. Empty if `report` is all of it.

    objects = BuildManager()

    class Meta:
        base_manager_name = "objects"
        default_permissions = ["view"]
        permissions = [
            ("run_build", "Can start a build"),
            ("force_build", "Can force a build that the guard refused"),
            ("roll_back_build", "Can roll back to the previous build"),
        ]

    def __str__(self) -> str:
        return f"build {self.pk}"

    def save_results(self) -> None:
        """Save the run's results. Its progress and what only a kept build stores are saved as it goes, not here."""
        progress = {"id", "phase", "passes", "passes_written"}
        saved_on_the_way = progress | {"snapshot_digest", "snapshot", "site_state", "content_digests", "packed_report"}
        self.save(update_fields=[field.name for field in self._meta.fields if field.name not in saved_on_the_way])

    def set_report(self, report: Report) -> None:
        """Put a report in this row's fields, without saving them."""
        self.report_counts = {name: len(entries) for name, entries in report.items()}
        self.report = {name: entries[:SITES_IN_REPORT] for name, entries in report.items()}
        self.packed_report = b"" if self.report == report else zlib.compress(json.dumps(report).encode(), level=1)

    def whole_report(self) -> Report:
        """Return the report with every site, which can take megabytes.

        The published build and the one before it keep that. Any other saved run has only what `report` holds.
        """
        return json.loads(zlib.decompress(self.packed_report)) if self.packed_report else self.report


class Pointer(models.Model):
    """The one row that says which build is published. The page store's pointer is a copy of it."""

    id = models.SmallIntegerField(primary_key=True)
    published = models.ForeignKey(Build, models.PROTECT, null=True, related_name="+")
    previous = models.ForeignKey(Build, models.PROTECT, null=True, related_name="+")  # Where a rollback goes.
    # Rows and records newer than the published build may exist, left by a running, failed or rolled-back one.
    dirty = models.BooleanField(default=False)
    lock_holder = models.CharField(max_length=300, blank=True)
    lock_token = models.CharField(max_length=32, blank=True)  # New each time the lock is taken. See `nightly.lock`.

    def __str__(self) -> str:
        return f"{self.published or 'nothing'} is published"

    @classmethod
    def load(cls) -> "Pointer":
        """Return the row, or an unsaved one that points to nothing if no command has run yet."""
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class ContentRecord(models.Model):
    """A long text or an image that a kept build needs. See `links.graph.content`.

    An image's bytes are not copied here, because the catalogue keeps every upload for ever and never changes one.
    """

    digest = models.CharField(max_length=64, primary_key=True)
    upload = models.CharField(max_length=64, blank=True)  # For an image: with the digest, it names a `StoredImage`.
    content = models.BinaryField(default=b"")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"content record {self.digest}"


class PageVersion(models.Model):
    """The columns that a page has both now and in the undo log."""

    site = models.IntegerField()
    hashed_id = models.BigIntegerField()  # 32 bits. Sitemaps are cut by its leading hex digits.
    digest = models.BigIntegerField()  # A hash of the face and of every link, spares included.
    face = models.BigIntegerField()  # A hash of what a visitor sees.
    businesses = models.SmallIntegerField()  # The customers that a directory's page links to, spares included.
    built_in = models.IntegerField()  # The build that wrote this version.
    changed_in = models.IntegerField()  # The build that last changed what a visitor sees.

    class Meta:
        abstract = True


class Page(PageVersion):
    """A keyword-by-place page, a site's home or a keyword's list of localities. See `links.graph.ids`."""

    id = models.BigIntegerField(primary_key=True)

    class Meta:
        # A urlset is one range of this index.
        indexes = [models.Index(fields=["site", "hashed_id"], name="page_sitemap")]

    def __str__(self) -> str:
        return f"page {self.id}"


class Link(models.Model):
    """One link. The primary key answers "what does this page link to"."""

    pk = models.CompositePrimaryKey("source", "position")
    source = models.BigIntegerField()
    position = models.SmallIntegerField()  # From 0.
    target = models.BigIntegerField()
    external = models.BooleanField()  # To another site. SQL Server's filtered indexes need it as a column.

    class Meta:
        # "Who links to this customer". Links inside a site are found from the site's own range of sources.
        # SQLite has it in another shape: see `links.database.backends.sqlite.INBOUND_INDEX`.
        indexes = [models.Index(fields=["target"], condition=Q(external=True), name="link_inbound")]

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}"


class PastPage(PageVersion):
    """A version of a page that a build replaced or removed. With `PastLink` it is the undo log, kept for one build."""

    pk = models.CompositePrimaryKey("page", "replaced_in")
    page = models.BigIntegerField()
    replaced_in = models.IntegerField()

    def __str__(self) -> str:
        return f"page {self.page} before build {self.replaced_in}"


class PastLink(models.Model):
    """One of the links of a `PastPage`."""

    pk = models.CompositePrimaryKey("source", "replaced_in", "position")
    source = models.BigIntegerField()
    replaced_in = models.IntegerField()
    position = models.SmallIntegerField()
    target = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.source} -> {self.target} before build {self.replaced_in}"
