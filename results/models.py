"""The counts.

These tables have no foreign keys: on SQLite they live in a file of their own. A `page` is a page id (see
`links.graph.ids`), so counts follow a page through new domains and slugs, and one site's pages are one range.

Every count is in `PageDay` or in `PageMonth`, never in both. `results.reading` adds the two up.
"""

from django.db import models


class Kind(models.IntegerChoices):
    """What was counted. The numbers are stored, so they never change."""

    VIEW = 1, "View"
    ARRIVAL = 2, "Arrival from a directory"  # Each of these is a VIEW as well.
    ENQUIRY = 3, "Enquiry"

    CALL = 10, "Call"
    DIRECTIONS = 11, "Directions"
    WEBSITE = 12, "Website"
    BOOKING = 13, "Booking"

    GOOGLE = 20, "Google"
    BING = 21, "Bing"
    APPLE = 22, "Apple"
    DUCKDUCKGO = 23, "DuckDuckGo"
    YANDEX = 24, "Yandex"
    BAIDU = 25, "Baidu"
    OTHER_ENGINE = 26, "Other search engines"


TAPS = frozenset(kind for kind in Kind if Kind.CALL <= kind < Kind.GOOGLE)
CRAWLS = frozenset(kind for kind in Kind if kind >= Kind.GOOGLE)

NO_DIRECTORY = 0


class PageCount(models.Model):
    """How often one kind of thing happened on one page.

    A tap on a directory's card is its customer's. Its `page` packs the customer with the keyword and the locality of
    the directory's page, so for a listing it is the id of no published page.
    """

    page = models.BigIntegerField()
    kind = models.SmallIntegerField(choices=Kind)
    # The row id of the directory that an arrival came from, or whose card was tapped. Otherwise NO_DIRECTORY.
    directory = models.IntegerField()
    count = models.BigIntegerField()

    class Meta:
        abstract = True
        default_permissions = ()


class PageDay(PageCount):
    """A page's count on one day, in TIME_ZONE."""

    # The day leads, so a flush touches only today's part of the table, and a whole day or a site's day is one range.
    pk = models.CompositePrimaryKey("day", "page", "kind", "directory")
    day = models.DateField()

    def __str__(self) -> str:
        return f"page {self.page} on {self.day}"


class PageMonth(PageCount):
    """A page's count in a month whose days have been rolled up."""

    pk = models.CompositePrimaryKey("month", "page", "kind", "directory")
    month = models.DateField()  # Its first day.

    def __str__(self) -> str:
        return f"page {self.page} in {self.month:%Y-%m}"


class SiteDay(models.Model):
    """A site's count on a day that has been rolled up, so that an old month can still be shown by day."""

    pk = models.CompositePrimaryKey("site", "day", "kind")
    site = models.IntegerField()
    day = models.DateField()
    kind = models.SmallIntegerField(choices=Kind)
    count = models.BigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"site {self.site} on {self.day}"


class FirstCrawl(models.Model):
    """The first day on which any search engine was seen to fetch a page. It is never rolled up."""

    page = models.BigIntegerField(primary_key=True)
    day = models.DateField()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["day"], name="first_crawl_day")]  # "Which pages were first crawled since…?"

    def __str__(self) -> str:
        return f"page {self.page} first crawled on {self.day}"


class CountedDay(models.Model):
    """A day on which a server was counting, if only for a while. Any other day has no data, which is not zero."""

    day = models.DateField(primary_key=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.day)


class PublishedPages(models.Model):
    """One site's published pages, each with the day since which it has been. See `results.network.published`."""

    site = models.IntegerField(primary_key=True)
    packed = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"published pages of site {self.site}"


class NetworkSummary(models.Model):
    """The one row that the Results screen is drawn from. Each survey replaces it. See `results.network.summary`."""

    id = models.SmallIntegerField(primary_key=True)
    build = models.IntegerField()  # The number of the build that was surveyed.
    started_at = models.DateTimeField()
    seconds = models.FloatField()  # Of work, without the rests between its steps.
    layout = models.SmallIntegerField()  # Of the next two fields.
    figures = models.JSONField()
    tables = models.BinaryField()

    class Meta:
        default_permissions = ()
        permissions = [("view_network_results", "Can view the network's results")]

    def __str__(self) -> str:
        return f"summary of build {self.build}"


class ReportLink(models.Model):
    """The secret in the address at which a customer reads all its monthly reports. Revoking it deletes the row."""

    site = models.IntegerField(primary_key=True)
    token = models.CharField(max_length=40, unique=True)  # Hex, which SQL Server's collations cannot confuse.
    made_at = models.DateTimeField()
    made_by = models.CharField(max_length=150)

    class Meta:
        default_permissions = ()
        permissions = [
            ("view_customer_reports", "Can view customers' monthly reports"),
            ("share_customer_reports", "Can see, make and revoke the links to customers' reports"),
        ]

    def __str__(self) -> str:
        return f"report link of site {self.site}"


class SavedTally(models.Model):
    """A busy customer's month, added up as far as `last_day`. It is only a cache. See `results.report.tallies`."""

    pk = models.CompositePrimaryKey("site", "month")
    site = models.IntegerField()
    month = models.DateField()  # Its first day.
    last_day = models.DateField()
    packed = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"tally of site {self.site} in {self.month:%Y-%m}"


class MadeUpFigures(models.Model):
    """The one row that says the demo has invented this database's figures. Only `config.demo_figures` writes it."""

    id = models.SmallIntegerField(primary_key=True)
    last_day = models.DateField()  # Of those that it has filled.

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"figures made up until {self.last_day}"


class SearchFigure(models.Model):
    """What Google's web search reported. See `results.search_console`.

    `host` stands for the host in the reported URLs. A former domain is another property in Search Console, with exports
    of its own, so its figures add to the present domain's and do not replace them.
    """

    host = models.BigIntegerField()
    clicks = models.BigIntegerField()
    impressions = models.BigIntegerField()
    position_sum = models.FloatField()  # The average position times the impressions, which can be added up.

    class Meta:
        abstract = True
        default_permissions = ()


class SearchDay(SearchFigure):
    """A page's search figures on one of Google's days, which are in Pacific time."""

    pk = models.CompositePrimaryKey("day", "page", "host")
    day = models.DateField()
    page = models.BigIntegerField()

    def __str__(self) -> str:
        return f"page {self.page} in search on {self.day}"


class SearchMonth(SearchFigure):
    """A page's search figures for those days of a month that have been rolled up."""

    pk = models.CompositePrimaryKey("month", "page", "host")
    month = models.DateField()  # Its first day.
    page = models.BigIntegerField()

    def __str__(self) -> str:
        return f"page {self.page} in search in {self.month:%Y-%m}"


class SearchSiteDay(SearchFigure):
    """The sum of a site's pages on each day that has been imported for it, zero or not. It is never rolled up."""

    pk = models.CompositePrimaryKey("site", "day", "host")
    site = models.IntegerField()
    day = models.DateField()

    def __str__(self) -> str:
        return f"site {self.site} in search on {self.day}"


class SearchTotal(SearchFigure):
    """A page's search figures for a whole period. On its site and host, no other period or imported day overlaps it."""

    pk = models.CompositePrimaryKey("page", "first_day", "host")
    page = models.BigIntegerField()
    first_day = models.DateField()
    last_day = models.DateField()

    def __str__(self) -> str:
        return f"page {self.page} in search from {self.first_day} to {self.last_day}"


class SearchImport(models.Model):
    """The record of one import from Search Console."""

    ended_at = models.DateTimeField()
    user = models.CharField(max_length=150)  # Empty for the command.
    source = models.TextField()
    summary = models.JSONField()  # The lines that the importer was shown.

    class Meta:
        default_permissions = ()
        permissions = [("import_search_console", "Can import from Search Console")]

    def __str__(self) -> str:
        return f"import of {self.source}"
