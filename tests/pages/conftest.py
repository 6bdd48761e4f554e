import pytest

from links.errors import StoreUnavailable
from pages import templates


@pytest.fixture(scope="session")
def plain_jinja():
    """The built-in templates under Jinja's own compiler and escaping."""
    return templates._environment(())


@pytest.fixture(autouse=True)
def compiled_templates_agree_with_jinja(plain_jinja, monkeypatch):
    """Render each page of each test both ways. A compiled template that fails is otherwise hidden by its stand-in."""
    compiled, faults = templates.compiled, []

    def compared(environment, folder, name):
        def render_both(context):
            try:
                html = render(context)
            except StoreUnavailable:
                raise
            except Exception as error:
                faults.append((name, error, "no error"))
                raise
            if html != (expected := plain_jinja.get_template(name).render(context).encode()):
                faults.append((name, html, expected))
            return html

        try:
            render = compiled(environment, folder, name)
        except Exception as error:
            faults.append((name, error, "no error"))
            raise
        return render_both

    monkeypatch.setattr(templates, "compiled", compared)
    templates.forget()
    yield
    templates.forget()
    for name, outcome, expected in faults:
        assert outcome == expected, name
