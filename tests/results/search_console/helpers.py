"""Writes Google's files, and reads back what was stored."""

import csv
import io
import zipfile
from datetime import date, timedelta

from django.core.management import call_command

# The files' names, the header of the pages, and the filters.
LANGUAGES = {
    "en": ("Pages Chart Filters Queries", "Top pages,Clicks,Impressions,CTR,Position", "Search type,Web"),
    "fr": (
        "Pages Graphique Filtres Requêtes",
        "Pages les plus populaires,Clics,Impressions,CTR,Position",
        "Type de recherche,Web",
    ),
    "de": (
        "Seiten Diagramm Filter Suchanfragen",
        "Die häufigsten Seiten,Klicks,Impressionen,CTR,Position",
        "Suchtyp,Web",
    ),
    "ja": ("ページ グラフ フィルタ クエリ", "上位のページ,クリック数,表示回数,CTR,掲載順位", "検索タイプ,ウェブ"),
}
TABLE_HEADER = "data_date,site_url,url,query,search_type,device,impressions,clicks,sum_position"


def export_of(pages, first="2025-03-01", last="2025-03-31", language="en"):
    """Return a browser's files by name. `pages` gives each URL's clicks, impressions and position."""
    names, header, search_type = LANGUAGES[language]
    figures = header.partition(",")[2]
    start, end = date.fromisoformat(str(first)), date.fromisoformat(str(last))
    tables = [
        [
            header,
            *(f"{url},{clicks},{shown},{clicks / shown:.2%},{place}" for url, (clicks, shown, place) in pages.items()),
        ],
        [f"Date,{figures}", *(f"{end - timedelta(days=back)},0,0,," for back in range((end - start).days + 1))],
        ["Filter,Value", search_type, "Date,Custom"],
        [f"Query,{figures}", "plumber,1,9,11.11%,3", "https://acme.example/,1,2,50%,1", "2025-01-01,0,1,0%,8"],
    ]
    return {f"{name}.csv": "\n".join(lines) for name, lines in zip(names.split(), tables, strict=True)}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def table_of(*rows):
    """Return BigQuery's table, from `table_row`s."""
    return "\n".join([TABLE_HEADER, *rows, ""])


def table_row(day, url, clicks, impressions, position=1, kind="WEB", site="sc-domain:acme.example", query="taps"):
    return f"{day},{site},{url},{query},{kind},MOBILE,{impressions},{clicks},{(position - 1) * impressions}"


def imported(*arguments):
    output = io.StringIO()
    call_command("import_search_console", *map(str, arguments), stdout=output)
    return output.getvalue()


def searched(*flags):
    """From each exported URL that has search figures to its clicks, impressions and position."""
    output = io.StringIO()
    call_command("export_results", *map(str, flags), stdout=output)
    _, *rows = csv.reader(io.StringIO(output.getvalue()))
    return {row[0]: (int(row[5]), int(row[6]), float(row[7])) for row in rows if row[5]}
