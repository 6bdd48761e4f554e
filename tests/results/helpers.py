import csv
import io

from django.core.management import call_command

from results import counts
from results.models import PageDay

PERSON = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
BINGBOT = (
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"
)
AHREFS = "Mozilla/5.0 (compatible; AhrefsBot/7.0; +http://ahrefs.com/robot/)"
PATH = "/plumber/austin-tx/"


def take_counts():
    """Flush, and return and delete what is stored, by page, kind and directory."""
    counts.COUNTER.flush()
    taken = {row[:3]: row[3] for row in PageDay.objects.values_list("page", "kind", "directory", "count")}
    PageDay.objects.all().delete()
    return taken


def figures_in(text):
    """From each URL of an export to its views, crawls, taps and enquiries."""
    header, *rows = csv.reader(io.StringIO(text))
    assert ",".join(header) == "url,views,crawls,taps,enquiries,search_clicks,search_impressions,search_position"
    assert len({row[0] for row in rows}) == len(rows)
    return {row[0]: tuple(map(int, row[1:5])) for row in rows}


def exported(*flags):
    output = io.StringIO()
    call_command("export_results", *flags, stdout=output)
    return figures_in(output.getvalue())
