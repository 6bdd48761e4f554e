"""`make demo`: a generated catalogue, built and served from a folder of its own."""

import os
import secrets
import sys
from pathlib import Path

import django
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import CommandError, call_command
from django.urls import reverse

from links.graph.urls import page_path, page_url, preview_suffix

SCALE = 0.05
USERNAME = "demo"


def main(bind: str = "127.0.0.1:8000") -> None:
    """Build the demo's catalogue, print what to open, and become the server."""
    # Whatever `.env` says, made-up rows must not reach a real database: sites are never deleted.
    os.environ.setdefault("DATA_DIR", str(Path("data/demo").resolve()))
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", DATABASE_URL="", REDIS_URL="", REPLICA_DATABASE_URL="")
    os.environ.update(ADMIN_HOSTS="", HTTPS="false", INDEXNOW_KEY="", ADMINS="", EMAIL_URL="", ENQUIRY_WEBHOOK_URL="")
    django.setup()
    call_command("migrate", verbosity=0)
    _load_catalogue()
    call_command("build_links")
    password = _new_password()
    _add_figures()
    print(_what_to_open(bind.rpartition(":")[2], password), flush=True)
    # A new process, so that the server holds nothing of the build's.
    os.execv(sys.executable, [sys.executable, str(settings.BASE_DIR / "manage.py"), "serve", "--bind", bind])


def _load_catalogue() -> None:
    """Generate and import the catalogue on the first run. Refuse a DATA_DIR that holds another one."""
    from config.demo_notice import CATALOGUE_FOLDER
    from directories.generator.showcase import add_listings, add_pages_folder, add_pictures
    from directories.models import Site

    files = settings.DATA_DIR / CATALOGUE_FOLDER
    if not Site.objects.exists():
        call_command("generate_catalog", files, scale=SCALE, chains=True)
        call_command("import_catalog", files, branches=True)
        add_pictures()
        add_listings()
        add_pages_folder()
    elif not files.is_dir():
        raise CommandError(f"{settings.DATA_DIR} holds a catalogue that is not the demo's. Unset DATA_DIR.")


def _add_figures() -> None:
    from config.demo_figures import make_up_figures

    if make_up_figures(get_user_model().objects.get(username=USERNAME).pk):
        print("The visits, crawls, taps, enquiries and search figures are made up.")
    else:
        print("No figures were made up, because the catalogue has a domain that does not end in .example.")


def _new_password() -> str:
    """Give the demo's superuser a fresh password, and return it."""
    password = secrets.token_urlsafe(12)
    user, _ = get_user_model().objects.get_or_create(username=USERNAME, is_staff=True, is_superuser=True)
    user.set_password(password)
    user.save()
    return password


def _what_to_open(port: str, password: str) -> str:
    from directories.generator.showcase import (
        beside_a_website,
        first_directory,
        largest_chain,
        listings_keyword,
        showcase,
    )
    from results.report.sharing import make_link

    directory = first_directory()
    customer = showcase()
    chain = largest_chain()
    report = reverse("results_shared_report", args=[make_link(customer.pk, USERNAME)[0].token])
    preview = preview_suffix(port)
    return f"""
Open these in a browser:

  A directory   {page_url(directory, preview=preview)}
  A customer    {page_url(customer, preview=preview)}
  A chain       {page_url(chain, preview=preview)}
  Listings      {page_url(directory, page_path(listings_keyword()), preview)}
  In a folder   {page_url(beside_a_website(), preview=preview)}
  A report      http://localhost:{port}{report}
  The results   http://localhost:{port}{reverse("admin:results_network")}
  The admin     http://localhost:{port}/admin/
  The shortener http://localhost:{port}/shorten/

Sign in as {USERNAME} with the password {password}
To run commands on this data, set DATA_DIR={settings.DATA_DIR}
Ctrl-C stops the server.
"""


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except CommandError as error:
        raise SystemExit(str(error)) from None
