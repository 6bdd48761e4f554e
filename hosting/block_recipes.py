"""The lines that put the link block into the pages of a site's own website."""

from typing import NamedTuple

from django.template.loader import render_to_string

IN_THE_PAGE = "Put this where the links should appear, such as in the footer."
ONLY_OWN_HTML = "They turn includes on for all its pages: narrow that if visitors can post HTML to any."


class Step(NamedTuple):
    """Some lines to copy, and where they go."""

    instruction: str
    lines: str


class BlockRecipe(NamedTuple):
    """One way to include the block. It waits a second or so for Linkloom, and shows nothing if that fails."""

    label: str
    crawlers_see_it: bool
    steps: list[Step]


def block_recipes(domain: str, linkloom: str) -> dict[str, BlockRecipe]:
    """Return the recipes by name, filled in. `linkloom` is an admin host's address, as in `https://admin.example`.

    Nothing is quoted, because both values hold only what a host's name may.
    """
    context = {"website": f"https://{domain}", "linkloom": linkloom, "is_secure": linkloom.startswith("https:")}

    def step(file: str, instruction: str = IN_THE_PAGE) -> Step:
        return Step(instruction, render_to_string(f"hosting/block/{file}", context))

    nginx = step("nginx.conf", f"Put these inside the site’s server block, and reload nginx. {ONLY_OWN_HTML}")
    apache = step(
        "apache.conf",
        "Run “a2enmod include filter sed env proxy_http headers ssl”. "
        f"Put these inside the site’s <VirtualHost>, and restart Apache. {ONLY_OWN_HTML}",
    )
    django = step("django.py-tpl", "Save this as templatetags/linkloom.py in one of the project’s apps, and restart.")
    return {
        "nginx": BlockRecipe("Server-side include in nginx", True, [nginx, step("nginx.html")]),
        "apache": BlockRecipe("Server-side include in Apache", True, [apache, step("apache.html")]),
        "php": BlockRecipe("PHP", True, [step("block.php")]),
        "django": BlockRecipe("Django", True, [django, step("django.html")]),
        "script": BlockRecipe("Script, for site builders", False, [step("script.html")]),
    }
