import re
import subprocess
import sys

import pytest

from benchmarks.http import Server
from tests.installation import ROOT, Installation
from tests.servers import free_port, wait_until

DEMO = [sys.executable, "-m", "config.demo"]


@pytest.mark.slow
def test_the_demo_ends_with_a_server_and_says_what_to_open(tmp_path):
    port, output = free_port(), tmp_path / "output"
    linkloom = Installation(tmp_path / "data")
    # A real database that the environment names must be left alone; nothing listens at this one.
    env = {**linkloom.env, "DATABASE_URL": f"postgres://nobody@127.0.0.1:{free_port()}/real"}
    with output.open("w") as file:
        server = Server(port, subprocess.Popen([*DEMO, f"127.0.0.1:{port}"], env=env, cwd=ROOT, stdout=file))
    try:
        wait_until(lambda: server.get("localhost", "/healthz"), "the demo", seconds=300, ignoring=OSError)
        addresses = re.findall(rf"http://(\S*localhost:{port})(/\S*)", output.read_text())
        assert [server.get(*address)[0] for address in addresses] == [200] * 6 + [302] * 3
        assert server.get(*addresses[2])[2].count(b'href="tel:') == 12  # The chain's home shows its branches.
        home = server.get(*addresses[1])[2]
        assert all(part in home for part in (b'class="logo"', b'class="cover"', b'id="enquiry"'))
        assert addresses[4][1] == "/areas/"
        assert b'href="/areas/site.css' in server.get(*addresses[4])[2]
        report = server.get(*addresses[5])[2].decode()
        assert all(part in report for part in ("These figures are made up", "Google showed", "Flyer", "Compared with"))
        assert "No data" not in report
        assert b"are made up" in server.get("localhost", "/admin/login/")[2]
    finally:
        server.process.terminate()
        server.process.wait()
    password = re.search(r"as demo with the password (\S+)", output.read_text())[1]
    check = f"print(User.objects.get().check_password({password!r}))"
    assert linkloom.run("shell", "-v0", "-c", check).stdout == "True\n"

    assert "are made up" in linkloom.run("export_results", "--site", "L1").stderr
    again = """
from config.demo_figures import make_up_figures
from django.db.models import Sum
def totals():
    return [rows.aggregate(total=Sum(column))["total"] for rows, column in [
        (PageDay.objects, "count"), (SearchDay.objects, "clicks"), (ShortLink.objects, "visits")
    ]]
before = totals()
assert make_up_figures(User.objects.get().pk) and all(before)
print(totals() == before)
"""
    assert linkloom.run("shell", "-v0", "-c", again).stdout == "True\n"


def test_the_demo_will_not_mix_with_a_real_catalogue(with_acme):
    refusal = subprocess.run(DEMO, env=with_acme(DATABASE_URL="").env, cwd=ROOT, capture_output=True, check=False)
    assert refusal.returncode == 1
    assert b"not the demo's" in refusal.stderr
