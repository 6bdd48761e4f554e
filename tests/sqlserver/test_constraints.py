"""Forms get the same verdict from each check constraint on SQL Server as on the suite's database."""

import itertools
import sqlite3
from contextlib import closing
from datetime import date

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import models

from common.constraints import PortableCheck
from directories.models import Directory, OptOut

CHECKS = [
    pytest.param(model, constraint, id=constraint.name)
    for model in apps.get_models()
    for constraint in model._meta.constraints
    if isinstance(constraint, models.CheckConstraint)
]


def judged_by_sqlite(call):
    """Run a query on an empty catalogue. The logic of NULL is standard SQL, and SQLite reads T-SQL's names too."""
    values = {f"P{number}": value for number, value in enumerate(call.parameters, 1)}
    values = {name: str(value) if isinstance(value, date) else value for name, value in values.items()}
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE directories_site (id, domain)")
        return database.execute(call.sql.replace("TOP 1 ", ""), values).fetchall()


@pytest.fixture
def judging(listener, caplog):
    listener.answers["[_check]"] = judged_by_sqlite
    yield listener
    assert not caplog.get_records("call")  # Django logs a database's error, and lets the row pass.


def samples(field):
    """Return a few values for a field, so that a condition is met by some and broken by others."""
    if field.choices:
        values = [value for value, _ in field.flatchoices]
    elif isinstance(field, models.DateField):
        values = [date(2026, 1, 1), date(2026, 2, 1)]
    elif isinstance(field, models.BooleanField):
        values = [False, True]
    elif isinstance(field, models.CharField | models.TextField):
        values = ["", "text"]
    else:
        values = [1, -1000]
    return [*values, None] if field.null or field.primary_key else values


def message(constraint, model, row, database):
    try:
        constraint.validate(model, row, using=database)
    except ValidationError as error:
        return error.messages
    return None


@pytest.mark.django_db
@pytest.mark.parametrize(("model", "constraint"), CHECKS)
def test_each_check_gives_djangos_usual_verdict_on_sql_server(model, constraint, sql_server, judging):
    usual = models.CheckConstraint(**constraint.deconstruct()[2])
    fields = [model._meta.get_field(name) for name in sorted(constraint.condition.referenced_base_fields)]
    for values in itertools.product(*map(samples, fields)):
        row = model(**{field.attname: value for field, value in zip(fields, values, strict=True)})
        expected = message(usual, model, row, "default")
        assert message(constraint, model, row, sql_server.alias) == expected, values
        assert message(constraint, model, row, "default") == expected, values


@pytest.mark.parametrize(("model", "constraint"), CHECKS)
def test_each_check_is_portable(model, constraint):
    assert isinstance(constraint, PortableCheck), f"{model.__name__} must use common.constraints.PortableCheck"


@pytest.mark.usefixtures("on_sql_server")
def test_blank_dates_and_a_national_directory_without_coordinates_are_valid(judging):
    OptOut(starts_on=date(2026, 1, 1)).validate_constraints()
    OptOut().validate_constraints()
    Directory(key="guide", domain="guide.example", scope="national").validate_constraints()
    with pytest.raises(ValidationError, match="The end date is before the start date"):
        OptOut(starts_on=date(2026, 1, 2), ends_on=date(2026, 1, 1)).validate_constraints()


@pytest.mark.usefixtures("on_sql_server")
def test_the_validations_parse(judging, syntax_errors):
    OptOut().validate_constraints()
    Directory(key="guide", scope="local", latitude=1, longitude=2).validate_constraints({"radius_miles", "domain"})
    Directory(domain="a.example", scope="local", latitude=1, longitude=2, radius_miles=3).validate_constraints()
    assert judging.matching("NULL >= NULL") or judging.matching("NULL >= (NULL)")
    assert syntax_errors(judging.statements) == []
