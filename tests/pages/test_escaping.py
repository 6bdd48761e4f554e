"""The fast ways of escaping give the same bytes as the usual ones."""

import json

import pytest

from directories.models import Branch, Category, Keyword, Locality, Site
from links.pagestore import page_store
from pages import api, reader, structured_data, templates
from pages.content import ShownLink
from tests.factories import BranchFactory
from tests.pages.helpers import GUIDE, HOSTILE, get


@pytest.mark.slow
@pytest.mark.django_db(databases="__all__")
def test_built_in_templates_render_as_under_jinjas_autoescape(cast, build, settings, caplog):
    text = f"{HOSTILE} d'Été"
    Site.objects.update(name=text)
    BranchFactory(customer=cast.bolt, name=text)
    Branch.objects.update(address=text, city=text, zip="<&>", phone="+15125550100", hours="24/7")
    Site.objects.filter(pk=cast.acme.pk).update(about=f"**{text}**", enquiry_email="office@acme.example")
    Keyword.objects.update(phrase=text)
    Locality.objects.update(name=text)
    for category in Category.objects.all():
        Category.objects.filter(pk=category.pk).update(name=f"{text} {category.pk}")
    build()
    urls = list(map(reader.current_edition().dictionary.url, page_store().all_pages().tolist()))
    urls += [f"https://acme.example/{name}" for name in ("site.css", "icon.svg", "missing/")]
    urls += [f"{GUIDE}all/", "https://austin-guide.example/-/search?q=x", f"http://localhost/api/v1/block?url={GUIDE}"]
    built_in = [get(url).content for url in urls]
    assert not any(b"<b>" in body for body in built_in)
    assert b"&lt;b&gt;" in built_in[0]
    assert "failed" not in caplog.text  # Jinja would have stood in for a compiled template.

    # A folder of overrides, even an empty one, switches to autoescape. DEBUG keeps rendered pages from being reused.
    (settings.DATA_DIR / "templates" / templates.EVERY_SITE).mkdir(parents=True)
    settings.DEBUG = True
    assert [get(url).content for url in urls] == built_in
    assert templates._renderer(templates.EVERY_SITE, "home.html").__module__ == templates.__name__


def test_json_ld_is_what_the_standard_library_writes_for_any_character():
    for character in [*map(chr, range(256)), "\u2028", "\U0001f37a"]:
        text = str(structured_data.document({"name": character}, []))
        assert json.loads(text)["@graph"][0] == {"name": character}
        assert text == structured_data.safe_in_script(json.dumps(json.loads(text), separators=(",", ":")))
        assert not set("<>&") & set(text)


def test_the_links_api_writes_what_the_standard_library_does():
    text = "".join(map(chr, [*range(256), 0x2028, 0x1F37A]))
    link = {"url": f"u{text}", "text": text, "rel": f"r{text}"}
    for count in range(3):
        written = api.links_as_json("url", text, 7, [ShownLink(*link.values(), None, None, None, None)] * count)
        document = {"url": text, "build": 7, "links": [link] * count}
        assert written.decode() == structured_data.safe_in_script(json.dumps(document))
