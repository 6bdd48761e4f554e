"""The Results screen's queries, as SQL Server's parser reads them."""

import pytest

from tests.results.network.conftest import pass_days, staff  # noqa: F401
from tests.results.network.helpers import three_months
from tests.sqlserver.test_orm_queries import rendered_for, untouched


@pytest.mark.slow
@pytest.mark.django_db(databases="__all__")
def test_the_queries_of_a_survey_and_its_screens_parse(sql_server, syntax_errors, cast, build, pass_days, staff):  # noqa: F811
    with rendered_for(sql_server) as statements:
        three_months(cast, build, pass_days)
        boss = staff()
        for path in ("", "towns/?show=idle&q=a", "keywords/pause/?all=1"):
            assert boss.get(f"/admin/results/network/{path}").status_code == 200
    assert not untouched(statements, "results_firstcrawl", "results_publishedpages", "results_networksummary")
    assert any("DATEDIFF" in statement for statement in statements)
    assert syntax_errors(statements) == []
