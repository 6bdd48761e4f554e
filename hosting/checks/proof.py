"""How a server proves that it sent an answer.

A check sends a random challenge in a header. The server signs it, with the host and the path that reached it, and sends
that back in the same header. No copy of a page can do so, and a proxy that alters the address gives itself away.
"""

from typing import NamedTuple

from django.core import signing

PROOF_HEADER = "Linkloom-Check"
PROOF_IN_ENVIRON = "HTTP_LINKLOOM_CHECK"
_SALT = "hosting.checks.proof"


class Proof(NamedTuple):
    """What a server says that it was asked."""

    challenge: str
    host: str
    path: str


def sign(challenge: str, host: str, path: str) -> str:
    """Return the header that answers a challenge, short enough for any proxy to pass on."""
    return signing.Signer(salt=_SALT).sign_object(Proof(challenge[:64], host, path[:1000]), compress=True)


def read(header: str) -> Proof | None:
    """Return the proof in an answer's header, or None unless this installation signed it."""
    try:
        return Proof(*signing.Signer(salt=_SALT).unsign_object(header))
    except signing.BadSignature:
        return None
