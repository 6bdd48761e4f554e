"""What `pages.compiler` keeps. `test_escaping.py` compares it with Jinja on the built-in templates."""

from jinja2 import Environment

from common.caches import BoundedCache
from pages.compiler import compiled


def test_a_kept_part_is_rendered_once_for_the_values_that_it_reads(tmp_path):
    (tmp_path / "page.html").write_text(
        "{{ other }}% {% filter kept %}{% for one in names %}{{ note(one) }}{{ mark }}{% endfor %}{% endfilter %}"
    )
    environment, rendered, parts = Environment(), [], BoundedCache(10_000)
    environment.filters["kept"] = None
    render = compiled(environment, tmp_path, "page.html")

    def note(name):
        rendered.append(name)
        return name

    def page(other, names, mark, **more):
        return render({"other": other, "names": names, "mark": mark, "note": note, **more}).decode()

    assert page(1, ("<é>",), "!", kept_parts=parts) == "1% &lt;é&gt;!"
    assert page(2, ("<é>",), "!", kept_parts=parts) == "2% &lt;é&gt;!"
    assert rendered == ["<é>"]
    assert page(2, ("<é>",), "?", kept_parts=parts) == "2% &lt;é&gt;?"
    assert page(2, ("a",), "?", kept_parts=parts) == page(2, ("a",), "?") == "2% a?"
    for number in range(500):
        page(0, ("a",), number, kept_parts=parts)
    assert len(parts) < 50
