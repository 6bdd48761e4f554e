"""Every example in the manual is run as it is written, or is excused with a reason."""

import json
import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from types import ModuleType

import pytest
from django.core.management import call_command
from django.db import connection, models
from django.test.utils import isolate_apps

from benchmarks.http import serve
from tests.installation import ROOT
from tests.manual.blocks import BLOCKS, Example
from tests.pages.helpers import api_urls, get, locations, override
from tests.servers import wait_until

NOT_CODE = {"", "text"}  # Diagrams, formulas and printed output.
EXCUSED = {
    Example("python", "ProposedLinks"): "tests/links/verify/test_documented_rules.py runs it.",
    Example("sh", "make demo"): "tests/deploy/test_demo.py runs the demo, and `make test` runs these tests.",
    Example("sh", "serve [--bind"): "It is a synopsis, and tests/test_docs.py checks the command's options.",
    Example("sh", "useradd"): "It changes the machine as root. .ci/install-check installs the package.",
    Example("sh", "runuser"): "It needs the system user. tests/deploy runs commands in the same environment.",
    Example("sh", "systemctl"): "It needs a running systemd. tests/deploy/test_systemd.py checks the units.",
    Example("sh", "dask scheduler"): "It spans machines. tests/links/test_cluster.py runs a cluster on one.",
    Example("sh", "[mssql]"): "It installs packages, for a SQL Server that the tests do not have.",
    Example("sql", "CREATE DATABASE"): "It needs a SQL Server.",
    Example("sh", "TrustServerCertificate"): "It needs a SQL Server.",
    Example("sh", "pytest"): "It runs tests.",
}
RUN = []


def runs(**examples):
    """Give the test these examples as arguments, and count them as run."""
    RUN.extend(examples.values())
    return pytest.mark.parametrize(list(examples), [tuple(examples.values())], ids=["manual"])


def test_every_code_block_is_run_or_excused():
    unclaimed = [
        f"{block.page}: {block.text.splitlines()[0]}"
        for block in BLOCKS
        if block.language not in NOT_CODE and not any(example.matches(block) for example in [*RUN, *EXCUSED])
    ]
    assert not unclaimed, "Run each of these in a test here with @runs, or add it to EXCUSED with the reason."


def test_no_test_or_excuse_has_lost_its_block():
    assert all(example.text for example in RUN)
    assert [example for example in EXCUSED if not any(example.matches(block) for block in BLOCKS)] == []


@runs(style=Example("css", "--hue"))
@pytest.mark.django_db(databases="__all__")
def test_the_style_override_keeps_the_built_in_rules_and_has_the_last_word(style, cast, build, data_dir):
    override(data_dir, "all", "site.css", style.text)
    build()
    served = get("https://acme.example/site.css").text
    assert ".hero {" in served
    assert served.rpartition("--hue:")[2].strip() == "210; }"


@runs(template=Example("jinja", "default/customer.html"))
@pytest.mark.django_db(databases="__all__")
def test_the_template_override_adds_to_one_sites_pages(template, cast, build, data_dir):
    file = data_dir / "templates" / cast.acme.domain / "customer.html"
    file.parent.mkdir(parents=True)
    file.write_text(template.text)
    build()

    acme, bolt = (get(f"https://{site.domain}/plumber/austin-tx/").text for site in (cast.acme, cast.bolt))
    assert "Call Acme Plumbing on" in acme
    assert f"https://{cast.local.domain}/plumber/austin-tx/" in acme  # From `super()`.
    assert "Call Bolt Plumbing on" not in bolt


@runs(customers=Example("csv", "Acme Plumbing", "architecture.md"))
@pytest.mark.django_db(databases="__all__")
def test_the_worked_example_gets_the_two_links_that_it_describes(customers, build, tmp_path):
    (tmp_path / "customers.csv").write_text(customers.text)
    (tmp_path / "directories.csv").write_text("id,name,domain,scope\nguide,Home Guide,guide.example,national\n")
    (tmp_path / "localities.csv").write_text(
        "id,name,state,latitude,longitude\n1,Austin,TX,30.27,-97.74\n2,Buda,TX,30.08,-97.84\n"
    )
    call_command("import_catalog", str(tmp_path))
    build()
    assert api_urls("https://acme.example/plumber/austin-tx/") == [
        "https://guide.example/plumber/austin-tx/",
        "https://acme.example/plumber/buda-tx/",
    ]


@runs(customers=Example("csv", "Finch Plumbing", "listings.md"))
@pytest.mark.django_db(databases="__all__")
def test_two_of_the_three_listings_are_linked(customers, build, tmp_path):
    (tmp_path / "customers.csv").write_text(customers.text)
    (tmp_path / "directories.csv").write_text("id,name,domain,scope\nguide,Home Guide,guide.example,national\n")
    (tmp_path / "localities.csv").write_text("id,name,state,latitude,longitude\n1,Austin,TX,30.27,-97.74\n")
    call_command("import_catalog", str(tmp_path), "--list-without-site")
    build()
    page = "https://guide.example/plumber/austin-tx/"
    assert sorted(api_urls(page)) == ["https://www.facebook.com/finchplumbing", "https://www.gale.example/austin"]
    assert "Hale Plumbing" in get(page + "all/").text


@pytest.fixture
def article_model(transactional_db):
    """The model that the sitemap example leaves to its reader."""
    with isolate_apps("sitemaps"):

        class Article(models.Model):  # noqa: DJ008
            hashed_id = models.BigIntegerField(db_index=True)
            published = models.BooleanField()
            edited_at = models.DateTimeField()

            class Meta:
                app_label = "sitemaps"

            def get_absolute_url(self):
                return f"/articles/{self.hashed_id}/"

    with connection.schema_editor() as editor:
        editor.create_model(Article)
    yield Article
    with connection.schema_editor() as editor:
        editor.delete_model(Article)


@runs(urls=Example("python", "HashedSitemap"))
def test_the_sitemap_for_another_model_lists_its_published_rows(urls, article_model, client, settings):
    edited_at = datetime(2024, 5, 6, tzinfo=UTC)
    article_model.objects.create(hashed_id=7, published=True, edited_at=edited_at)
    article_model.objects.create(hashed_id=8, published=False, edited_at=edited_at)
    module = ModuleType("example_urls")
    module.Article = article_model
    exec(urls.text, vars(module))
    settings.ROOT_URLCONF = module

    assert list(locations(client.get("/sitemap.xml").content)) == ["http://testserver/sitemap-all.xml"]
    urlset = client.get("/sitemap-all.xml")
    assert list(locations(urlset.content)) == ["http://testserver/articles/7/"]
    assert "<lastmod>2024-05-06" in urlset.text


class Terminal:
    """A shell in a folder that has the project's `manage.py` and `deploy/`, on a new installation."""

    def __init__(self, linkloom, folder):
        self.linkloom, self.folder = linkloom, folder
        for name in ("manage.py", "deploy"):
            (folder / name).symlink_to(ROOT / name)

    def run(self, script, **variables):
        """Return what the script prints. It stops at the first command that fails, and so does the test."""
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = {**self.linkloom.env, "PATH": path, **variables}
        shell = subprocess.run(["sh", "-ec", script], cwd=self.folder, env=env, capture_output=True, text=True)
        assert shell.returncode == 0, f"{script}\n{shell.stdout}\n{shell.stderr}"
        return shell.stdout

    def curl(self, server, script, **variables):
        """Run a script whose `curl` reaches this server and nothing else, whatever address it is given."""
        need("curl")
        options = f"--silent --show-error --fail --noproxy '*' --connect-to ::127.0.0.1:{server.port}"
        return self.run(f'curl() {{ command curl {options} "$@"; }}\n{script}', **variables)


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def typed_and_printed(session):
    """Split a `console` block into its one command and the output that it shows."""
    command, _, output = session.text.partition("\n")
    return command.removeprefix("$ "), output


def without_numbers(text):
    return re.sub(r"\d[\d,.]*", "N", text).strip()


@pytest.fixture
def terminal(install, tmp_path):
    return Terminal(install(), tmp_path)


NETWORK = {
    "localities.csv": "id,name,state,latitude,longitude\n1,Austin,TX,30.27,-97.74\n2,Dallas,TX,32.78,-96.8\n",
    "directories.csv": (
        "id,name,domain,scope,latitude,longitude,radius_miles\n"
        "1,Austin Guide,austin-guide.example,local,30.27,-97.74,30\n"
    ),
    "customers.csv": (
        "name,domain,latitude,longitude,keywords\n"
        "Acme Plumbing,acme.example,30.27,-97.74,plumber|drain cleaning\n"
        "Dune Plumbing,dune.example,32.78,-96.8,plumber|drain cleaning\n"
    ),
}


@pytest.fixture(scope="module")
def network(install, tmp_path_factory):
    """A terminal on a built catalogue with the sites that the manual's examples name."""
    terminal = Terminal(install(DATABASE_URL=""), tmp_path_factory.mktemp("terminal"))
    for name, text in NETWORK.items():
        (terminal.folder / name).write_text(text)
    terminal.run("python manage.py import_catalog . && python manage.py build_links")
    return terminal


@pytest.fixture(scope="module")
def server(network):
    with serve(network.linkloom) as server:
        yield server


@runs(customers=Example("csv", "website", "README.md"), commands=Example("sh", "createsuperuser", "README.md"))
def test_the_readme_leads_from_a_list_to_a_call_button(customers, commands, terminal):
    (terminal.folder / "customers.csv").write_text(customers.text)
    # The tests' environment is installed and active already, and their server takes a free port.
    lines = [line for line in commands.text.splitlines() if not line.startswith(("make install", ". .venv"))]
    assert lines.pop().startswith("python manage.py serve")
    script = "\n".join(lines).replace("createsuperuser", "createsuperuser --noinput --username=ann --email=a@b.example")
    printed = terminal.run(f"exec 2>&1\n{script}")
    assert "Superuser created" in printed
    assert "Warning" not in printed

    with serve(terminal.linkloom) as server:
        assert b'href="tel:+15125550100"' in server.get("acme.example.localhost:8000", "/plumber/austin-tx/")[2]
        assert server.get("acme.example.localhost:8000", "/sitemap.xml")[0] == 200
        assert server.get("localhost:8000", "/admin/login/")[0] == 200


@runs(
    customers=Example("csv", "website", "catalogue.md"),
    importing=Example("sh", "import_catalog customers.csv --dry-run"),
    building=Example("sh", "export_links --site"),
)
def test_the_catalogues_list_is_imported_built_and_exported(customers, importing, building, terminal):
    (terminal.folder / "customers.csv").write_text(customers.text)
    terminal.run(importing.text)
    assert "\nhttps://acme.example/plumber/austin-tx/,https://acme.example/" in terminal.run(building.text)


@runs(customers=Example("csv", "website", "catalogue.md"), previewing=Example("sh", "--dry-run --with"))
def test_the_catalogues_list_is_previewed(customers, previewing, terminal):
    (terminal.folder / "customers.csv").write_text(customers.text)
    assert "Sites that gain" in terminal.run(previewing.text)
    assert "\nacme.example,Acme Plumbing," in (terminal.folder / "changes.csv").read_text()


@runs(clients=Example("csv", "Firm,Online"), importing=Example("sh", "import_catalog clients.csv --map"))
def test_the_mapped_list_is_imported_with_no_column_left_over(clients, importing, terminal):
    (terminal.folder / "clients.csv").write_text(clients.text)
    printed = terminal.run(f"exec 2>&1\n{importing.text}")
    assert "customers: 1 added" in printed
    assert "not used" not in printed


@runs(stores=Example("csv", "Dune Dallas"), importing=Example("sh", "import_catalog stores.csv --branches"))
def test_the_list_of_stores_becomes_one_customer(stores, importing, terminal):
    (terminal.folder / "stores.csv").write_text(stores.text)
    printed = terminal.run(f"exec 2>&1\n{importing.text}")
    assert "customers: 1 added" in printed
    assert "branches: 2 added" in printed
    assert "is ignored" not in printed


@runs(customers=Example("csv", "Rohrwerk", "places.md"))
@pytest.mark.django_db(databases="__all__")
@pytest.mark.slow
def test_customers_in_three_countries_get_pages_in_their_own_towns(customers, build, tmp_path):
    (tmp_path / "customers.csv").write_text(customers.text)
    call_command("import_catalog", tmp_path / "customers.csv")
    build()
    towns = {"acme": "austin-tx", "bolt": "wasilla-ak", "isla": "san-juan-pr", "rohrwerk": "berlin-germany"}
    assert {get(f"https://{name}.example/plumber/{town}/").status_code for name, town in towns.items()} == {200}


@runs(session=Example("console", "verify_links"))
def test_verify_links_prints_what_is_shown(session, network):
    command, shown = typed_and_printed(session)
    assert without_numbers(shown) in without_numbers(network.run(command))


@runs(session=Example("console", "explain_link --directory"))
def test_explain_link_begins_as_is_shown(session, network):
    command, shown = typed_and_printed(session)
    assert without_numbers(network.run(command)).splitlines()[:8] == without_numbers(shown).splitlines()[:8]


@runs(
    preview=Example("sh", "Host: acme.example"),
    links_api=Example("console", "/api/v1/links?"),
    health=Example("console", "/healthz"),
)
def test_curl_gets_a_page_its_links_and_the_health(preview, links_api, health, network, server):
    assert "Acme Plumbing" in network.curl(server, preview.text)

    command, shown = typed_and_printed(links_api)
    answer, expected = json.loads(network.curl(server, command)), json.loads(shown.replace(", …", ""))
    assert answer.keys() == expected.keys()
    assert answer["url"] == expected["url"]
    assert answer["links"][0].keys() == expected["links"][0].keys()
    assert answer["links"][0]["url"] == expected["links"][0]["url"]

    command, shown = typed_and_printed(health)
    assert without_numbers(network.curl(server, command)) == without_numbers(shown)


@runs(call=Example("sh", "/api/v1/shortener/links"), shown=Example("json", "short_url"))
def test_curl_makes_the_short_link_that_is_shown(call, shown, network, server):
    network.run("python manage.py createsuperuser --noinput --username=ann --email=a@b.example")
    key = network.run("python manage.py create_api_key ann").strip()
    answer = json.loads(network.curl(server, call.text, KEY=key))
    assert answer == {**json.loads(shown.text), "created_at": answer["created_at"]}


@runs(variables=Example("sh", "HTTPS=true"))
def test_the_production_variables_pass_the_deployment_check(variables, network):
    script = f"set -a\n{variables.text}\npython manage.py check --deploy --fail-level WARNING"
    assert "no issues" in network.run(script)


@runs(backup=Example("sh", "deploy/backup.sh"))
def test_the_backup_command_makes_a_dated_folder(backup, network, tmp_path):
    need("sqlite3")
    script = backup.text.replace("/var/lib/linkloom", str(network.linkloom.data_dir))
    script = script.replace("/var/backups", str(tmp_path))
    assert " /var/" not in script.replace(str(tmp_path), ""), "The example names a real folder."
    network.run(script)
    assert len(list(tmp_path.glob("linkloom-*/catalogue.sqlite3"))) == 1


@runs(
    adding=Example("sh", "create_api_key crm"),
    changing=Example("sh", "If-Match"),
    batch=Example("console", "$API/batch"),
)
def test_curl_drives_the_catalogue(adding, changing, batch, network, server):
    """It comes last, because it changes the network that the other tests share."""
    network.run("python manage.py createsuperuser --noinput --username=crm --email=crm@b.example")
    command, shown = typed_and_printed(batch)
    printed = network.curl(server, "\n".join([adding.text, changing.text, command]) + '\necho; echo "$KEY"')
    answers, key = printed.split("\n")[:2]
    assert '"opt_out": "inbound"' in answers
    assert answers.endswith(shown.strip())

    def latest_build():
        answer = server.get("localhost", "/api/v1/catalogue/builds", {"Authorization": f"Bearer {key}"})
        return json.loads(answer[2])["builds"][0]

    wait_until(lambda: latest_build()["finished"], "the build")
    assert latest_build()["status"] == "published"
