"""Keeps uploaded files under DATA_DIR for their preview, its confirmation and its result."""

import json
import time
import uuid
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings

from .errors import CannotImport
from .importing import InputFile

KEPT_SECONDS = 24 * 3600


class Upload(NamedTuple):
    """The files of one import, and how to import them. It never changes: new choices make a new upload."""

    files: list[InputFile]
    sync: bool  # Retire the rows that the files lack.
    branches: bool  # Rows that share a domain are branches of one customer.
    list_without_site: bool = False  # A row with no domain of its own becomes a listing.

    @property
    def flags(self) -> dict[str, Any]:
        """Its choices, as arguments for the importer."""
        return {"sync": self.sync, "branches": self.branches, "list_without_site": self.list_without_site}


def _path(token: uuid.UUID, user_id: object) -> Path:
    return Path(settings.DATA_DIR) / "uploads" / f"{user_id}-{token}.zip"


def keep(upload: Upload, user_id: object) -> uuid.UUID:
    """Store an upload, and return the token with which this user, and no other, can fetch it.

    Uploads that have expired are deleted on the way.
    """
    token = uuid.uuid4()
    path = _path(token, user_id)
    try:
        _write(upload, path)
    except OSError as error:
        with suppress(OSError):
            path.unlink()
        raise CannotImport(f"The upload could not be kept on the server: {error.strerror}.") from None
    return token


def _write(upload: Upload, path: Path) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    for old in path.parent.iterdir():
        if _expired(old):
            old.unlink(missing_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        listing = [(file.name, file.screen, file.mapping, file.table_name) for file in upload.files]
        archive.writestr("about", json.dumps({**upload.flags, "files": listing}))
        for number, file in enumerate(upload.files):
            archive.writestr(str(number), file.data)


def fetch(token: uuid.UUID, user_id: object) -> Upload:
    """Return the upload that this user stored under the token, or refuse if it has expired."""
    path = _path(token, user_id)
    if _expired(path):
        raise CannotImport("That upload is no longer kept. Choose the file again.")
    with zipfile.ZipFile(path) as archive:
        about = json.loads(archive.read("about"))
        files = [
            InputFile(name, archive.read(str(number)), *rest) for number, (name, *rest) in enumerate(about["files"])
        ]
    return Upload(files, about["sync"], about.get("branches", False), about.get("list_without_site", False))


def _expired(path: Path) -> bool:
    try:
        return path.stat().st_mtime < time.time() - KEPT_SECONDS
    except FileNotFoundError:
        return True
