"""The queries of `check_sites` and of its screens are rendered for SQL Server, and parsed."""

import pytest
from django.core.management import call_command

from hosting.admin.checks import summary
from hosting.checks.judging import Judgement, PageCheck
from hosting.models import Finding
from tests.sqlserver.test_orm_queries import rendered_for, untouched


@pytest.mark.slow
@pytest.mark.django_db(databases="__all__")
def test_the_queries_of_site_checks_parse(cast, build, sql_server, syntax_errors, monkeypatch):
    build()
    monkeypatch.setattr(PageCheck, "run", lambda check, tls: Judgement(Finding.NOT_SET_UP, "Nothing was sent."))
    with rendered_for(sql_server) as statements:
        call_command("check_sites")
        call_command("check_sites", site="acme.example")
        assert summary()["total"] == 6
    assert not untouched(statements, "hosting_sitecheck")
    assert syntax_errors(statements) == []
