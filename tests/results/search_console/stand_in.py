"""Search Console's API and its token endpoint, on loopback."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, unquote

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

ROOT = "/webmasters/v3/sites"


class StandIn(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.rows = {}  # By property: the day, the URL, clicks, impressions and position.
        self.unverified = []
        self.queries = []
        self.script = []  # What to do with the next queries: None answers, and else a status and a body, or "drop".
        self.token, self.is_key_revoked = 0, False

    def key_file(self):
        private = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        account = {"client_email": "reader@linkloom.example", "private_key": private.decode()}
        return json.dumps({"type": "service_account", "token_uri": f"{self.url}/token", **account})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.is_signed_in():
            levels = dict.fromkeys(self.server.rows, "siteRestrictedUser")
            levels |= dict.fromkeys(self.server.unverified, "siteUnverifiedUser")
            entries = [{"siteUrl": name, "permissionLevel": level} for name, level in levels.items()]
            self.answer(200, {"siteEntry": entries} if entries else {})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/token":
            self.give_token(parse_qs(body.decode())["assertion"][0])
        elif self.is_signed_in():
            encoded, _ = self.path.removeprefix(f"{ROOT}/").split("/", 1)
            self.query(unquote(encoded), json.loads(body))

    def give_token(self, assertion):
        public = self.server.key.public_key().public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        if self.server.is_key_revoked or not jwt.decode(assertion, public)["scope"].endswith("/webmasters.readonly"):
            return self.answer(400, {"error": "invalid_grant", "error_description": "Invalid JWT Signature"})
        self.server.token += 1
        return self.answer(200, {"access_token": str(self.server.token), "expires_in": 3600})

    def is_signed_in(self):
        if self.headers["Authorization"] != f"Bearer {self.server.token}":
            return self.answer(401, {})
        return True

    def query(self, name, query):
        self.server.queries.append((name, query))
        if step := self.server.script and self.server.script.pop(0):
            return step == "drop" or self.answer(*step)
        assert (query["dimensions"], query["type"]) == (["date", "page"], "web")
        rows = [
            {"keys": [str(day), url], "clicks": float(clicks), "impressions": shown, "ctr": 0, "position": position}
            for day, url, clicks, shown, position in self.server.rows[name]
            if query["startDate"] <= str(day) <= query["endDate"]
        ][query["startRow"] :][: query["rowLimit"]]
        return self.answer(200, {"responseAggregationType": "byPage", **({"rows": rows} if rows else {})})

    def answer(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
