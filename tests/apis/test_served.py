"""The catalogue API on the real server, with two workers."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.http import serve
from tests.servers import wait_until

from .conftest import ELM, ROOT

MAKE_OWNER = "from django.contrib.auth.models import User; User.objects.create_superuser('crm')"
PAGE = "/plumber/austin-tx/"


def test_of_writers_with_one_etag_only_one_wins_and_an_opt_out_is_off_the_pages_at_once(install, tmp_path):
    linkloom = install()
    (tmp_path / "localities.csv").write_text("id,name,state,latitude,longitude\n1,Austin,TX,30.27,-97.74\n")
    linkloom.run("import_catalog", tmp_path / "localities.csv")
    linkloom.run("shell", "-c", MAKE_OWNER)
    key = linkloom.run("create_api_key", "crm", "--scope=catalogue", "--scope=builds").stdout.strip()

    def send(method, path, body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)) as connection:
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            headers["Authorization"] = f"Bearer {key}"
            connection.request(method, ROOT + path.removeprefix(ROOT), body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.headers, json.load(response)

    def race(method, **condition):
        documents = [ELM | {"name": f"{method} {number}"} for number in range(6)]
        with ThreadPoolExecutor(len(documents)) as threads:
            return sorted(threads.map(lambda body: send(method, elm, body, **condition)[0], documents))

    def is_linked():
        return any(b"https://elm.example/" in server.get("guide.example", PAGE)[2] for _ in range(8))

    elm = "customers/M%C3%BCller%2F17%20a.b"
    with serve(linkloom, workers=2) as server:
        assert race("PUT", If_None_Match="*") == [201, *[412] * 5]
        _, headers, stored = send("GET", elm)
        assert stored["id"] == "Müller/17 a.b"
        assert race("PATCH", If_Match=headers["ETag"]) == [200, *[412] * 5]

        send("PUT", "directories/1", {"name": "Guide", "domain": "guide.example", "scope": "national"})
        status, headers, _ = send("POST", "builds")
        assert status == 202
        wait_until(lambda: send("GET", headers["Location"])[2]["finished"], "the build")
        wait_until(is_linked, "the workers to see the build")
        assert send("PATCH", elm, {"opt_out": "inbound"})[0] == 200
        time.sleep(1)  # The promise is that no view which begins a second later has the link.
        assert not is_linked()
