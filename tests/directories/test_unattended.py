"""`import_catalog --json` and `--max-retire`, which are for imports that nobody watches."""

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from directories.models import Branch, Change, Customer

pytestmark = pytest.mark.django_db(databases="__all__")

HEADER = "id,name,domain,lat,lng,keywords,status\n"
NOTHING = {"added": 0, "changed": 0, "retired": 0, "unchanged": 0, "refused": 0}


def customers(count, status=""):
    return HEADER + "".join(f"{n},C{n},c{n}.example,30.27,-97.74,word {n},{status}\n" for n in range(count))


def test_the_json_has_counts_refused_rows_and_warnings(run_import):
    rows = "id,name,domain,lat,lng,phone\na,Café,a.example,30.27,-97.74,12\nb,,b,30.27,-97.74,\n"
    for flags, applied in [((), False), (("--dry-run", "--skip-invalid"), False), (("--skip-invalid", "-v2"), True)]:
        result = run_import("--json", *flags, customers=rows)
        report = json.loads(result.out)
        assert (report["applied"], report["dry_run"]) == (applied, "--dry-run" in flags)
        assert (report["error"], result.err) == (result.refusal or None, "")
        assert (bool(result.refusal), Customer.objects.exists()) == (not flags, applied)
        assert report["counts"]["customers"] == NOTHING | {"added": 1, "refused": 1}
        assert (report["counts"]["texts"], report["held"]) == (NOTHING, {"customers": 0, "branches": 0})
        [refused], [warning] = report["refused"], report["warnings"]
        assert (refused["file"], refused["row"], refused["columns"]) == ("customers.csv", 3, ["domain", "name"])
        assert (warning["row"], warning["columns"], warning["cause"][:16]) == (2, ["phone"], "phone is ignored")


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (None, [], "No such file"),
        (b"\xd0\xcf\x11\xe0", [], "customers.csv"),
        (b"colour\nred", [], "name"),
        (b"name,domain\n", ["--map", "nonsense"], "nonsense"),
        (b"name,domain\n", ["--max-retire", "5"], "give --sync too"),
        *[
            (b"name,domain\n", ["--sync", f"--max-retire={bad}"], "0 to 100")
            for bad in ("-1", "100.1", "nan", "", "5,5")
        ],
    ],
)
def test_a_refusal_of_the_whole_import_is_json_too(tmp_path, content, flags, cause):
    if content:
        (tmp_path / "customers.csv").write_bytes(content)
    out = StringIO()
    with pytest.raises(CommandError, match=cause) as caught:
        call_command("import_catalog", tmp_path / "customers.csv", "--json", *flags, stdout=out)
    report = json.loads(out.getvalue())
    assert (report["applied"], report["error"], report["refused"]) == (False, str(caught.value), [])


def test_a_sync_may_retire_up_to_the_limit_and_no_more(load, run_import):
    load(customers=customers(10))
    changes = Change.objects.count()
    for flags in (), ("--dry-run",), ("--json",):
        result = run_import("--sync", "--max-retire", "19.9", *flags, customers=customers(8).replace("C0", "New"))
        assert "would retire 2 of the 10 active customers (20.0%)" in result.refusal
    assert json.loads(result.out)["counts"]["customers"]["retired"] == 2
    assert Change.objects.count() == changes

    load("--sync", "--max-retire", "20%", customers=customers(8))
    load("--sync", "--max-retire", "0", customers=customers(8, "quit"))  # These say so, and the others left before.
    assert not Customer.objects.filter(status="active").exists()


def test_each_table_has_its_own_share_and_a_chain_counts_by_its_branches(load, run_import):
    chain = "".join(f"s{n},Chain,chain.example,30.{n},-97.74,,\n" for n in range(10))
    load("--branches", customers=customers(10) + chain, keywords="phrase\nroofer\ntiler")
    limit = "--sync", "--branches", "--max-retire", "10"
    assert "retire 10 of the 20 open branches (50.0%), and" in run_import(*limit, customers=customers(10)).refusal
    without_three = customers(10) + chain.split("s7")[0]
    assert "retire 3 of the 20 open branches" in run_import(*limit, customers=without_three).refusal
    assert "retire 1 of the 2 keywords" in run_import(*limit, keywords="phrase\nroofer").refusal
    assert not Branch.objects.filter(status="closed").exists()
