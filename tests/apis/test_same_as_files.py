"""A catalogue is the same whether it comes through the API or from files."""

import csv
import io

import pytest
from django.core.management import call_command
from django.db import transaction

from directories.models import Change

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.slow]

LOCALITIES = """id,name,state,latitude,longitude,population
1,Austin,TX,30.27,-97.74,950000
2,Round Rock,TX,30.51,-97.68,120000
3,Buda,TX,30.08,-97.84,15000
4,Dallas,TX,32.78,-96.8,1300000
5,Plano,TX,33.02,-96.7,280000
"""
FILES = {
    "keywords": """phrase,category,scope
plumber,Plumbing,local
drain cleaning,Plumbing,local
plumbing guide,Plumbing,national
roofer,Roofing,local
""",
    "directories": """id,name,domain,scope,latitude,longitude,radius_miles,categories,rel,x_motto
austin,Austin Guide,austin-guide.example,local,30.27,-97.74,30,,sponsored,Keep it weird
dallas,Dallas Guide,dallas-guide.example,local,32.78,-96.8,40,Plumbing,,
home,Home Directory,home.example,national,,,,,,
""",
    "customers": """id,name,domain,address,city,state,zip,latitude,longitude,categories,keywords,service_miles,status,opt_out,phone,hours,localities,hide_address,weight,hosting,pages_url,x_licence
1,Acme,https://www.acme.example/home,12 Elm St,Austin,TX,78701,,,Plumbing,,25,active,,(512) 555-0100,Mon-Fri 9-5,,,3,pages,,M-1
2,Bolt,bolt.example,,Austin,TX,,30.3,-97.7,Plumbing,A/C repair,10,active,outbound,,,,yes,1,pages,https://www.bolt.example/areas/,
3,Crest,crest.example,,Buda,TX,,,,Roofing,plumber,25,active,,,,"Austin, TX|Plano, TX",,1,pages,,
4,Dune,dune.example,,Dallas,TX,,,,Plumbing|Roofing,,40,active,inbound,,,,,1,pages,,
5,Elm,elm.example,,Austin,TX,,,,Plumbing,,25,quit,,,,,,1,pages,,
6,Müller,müller.example,,Plano,TX,,,,Plumbing,,25,active,,,,,,1,listing,,
""",  # noqa: E501
    "texts": 'site,keyword,locality,text\nacme.example,plumber,"Buda, TX",We mend **taps**.\n,,,Call {name}.\n',
}
CHAIN = """id,branch_id,name,domain,address,city,state,status,keywords
7,north,Fir,fir.example,1 Oak St,Round Rock,TX,open,plumber
7,south,Fir,https://fir.example/buda,2 Oak St,Buda,TX,closed,plumber
7,dallas,Fir,fir.example,3 Oak St,Dallas,TX,open,plumber
"""
LISTS = ["customers", "directories", "keywords", "texts", "customers/1/branches", "customers/7/branches"]


READERS = {
    **dict.fromkeys(["categories", "keywords", "localities"], lambda cell: cell.split("|")),
    **dict.fromkeys(["latitude", "longitude", "radius_miles", "service_miles"], float),
    "weight": int,
    "hide_address": bool,
}


def documents(text):
    """Return a file's rows as a program would send them."""
    rows = csv.DictReader(io.StringIO(text))
    return [{name: READERS.get(name, str)(cell) for name, cell in row.items() if cell} for row in rows]


def test_the_api_and_files_give_the_same_links_and_every_row_can_be_sent_back(api, load, build, settings, tmp_path):
    def outcome(enter):
        """Enter the catalogue, build it, and return its links and its rows. Then undo it all."""
        settings.DATA_DIR = tmp_path / enter.__name__
        settings.DATA_DIR.mkdir()
        with transaction.atomic(), transaction.atomic(settings.LINKS_DATABASE):
            load(localities=LOCALITIES)
            enter()
            rows = {path: api.listed(path) for path in LISTS}
            changes = Change.objects.count()
            for path, listed in rows.items():
                answer = api.ok("POST", "batch", {path.rpartition("/")[2]: listed})
                assert {row["result"] for row in answer["rows"]} == {"unchanged"}, path
            assert Change.objects.count() == changes
            build()
            call_command("export_links", stdout=(links := io.StringIO()))
            for alias in "default", settings.LINKS_DATABASE:
                transaction.set_rollback(True, alias)
        return sorted(links.getvalue().splitlines()), rows

    def from_files():
        load(**FILES)
        load("--branches", customers=CHAIN)

    def through_the_api():
        for table in "keywords", "directories", "customers":
            for row in reversed(documents(FILES[table])):
                api.ok("PUT", f"{table}/{row.get('id') or row['phrase']}", row)
        branches = documents(CHAIN)
        for branch in branches:
            branch["customer"], branch["id"] = branch["id"], branch.pop("branch_id")
            del branch["keywords"]
        chain = {"id": "7", "name": "Fir", "domain": "fir.example", "keywords": ["plumber"]}
        api.ok("POST", "batch", {"customers": [chain], "branches": branches, "texts": documents(FILES["texts"])})

    (filed_links, filed_rows), (sent_links, sent_rows) = outcome(from_files), outcome(through_the_api)
    assert len(filed_links) > 200
    assert sent_links == filed_links
    assert sent_rows == filed_rows
