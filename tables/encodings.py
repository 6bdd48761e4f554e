"""Decodes a file's bytes, guessing the encoding when it is not Unicode."""

import codecs
import re

from .errors import TableError

_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
# What Excel's "CSV", "CSV (Macintosh)" and "CSV (MS-DOS)" write in the Americas and Western Europe.
_LEGACY = {"cp1252": "Windows-1252", "mac_roman": "Mac Roman", "cp850": "MS-DOS 850"}
_SMALL = "àáâãäåæçèéêëìíîïñòóôõöøùúûüßœš"
_CAPITAL = "ÀÁÂÃÄÅÆÇÈÉÊËÍÎÑÓÔÖØÚÜŒŠ"
# What decoding with the wrong encoding produces. In order: a rare character, a capital after a small letter,
# punctuation inside a word, and a third non-ASCII character in a row.
_UNLIKELY = re.compile(
    rf"[^\x00-\x7f{_SMALL}{_CAPITAL}‘’“”–—…•·®©™°€£½¼«»¡¿´\xa0]"
    rf"|(?<=[a-z])[{_CAPITAL}]"
    r"|(?<=[a-z])[‘“”–—…•·©°€£½¼«»¡¿](?=[a-z])"
    r"|(?<=[^\x00-\x7f]{2})[^\x00-\x7f]"
)
_SAMPLE_BYTES = 200_000
_ADVICE = "save it as XLSX or as “CSV UTF-8”"
NOT_TEXT = f"it is damaged, or is not a spreadsheet; {_ADVICE}"


def decode(data: bytes) -> tuple[str, str]:
    """Return the text, and the name of its encoding when that had to be guessed."""
    encoding, guessed = unicode_encoding(data), ""
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            raise TableError(NOT_TEXT) from None
        text, guessed = _decode_legacy(data.removeprefix(codecs.BOM_UTF8))
    text = text.lstrip("\ufeff").rstrip("\0\x1a")  # Old tools pad a file, or end it with Ctrl-Z.
    return text, guessed


def unicode_encoding(data: bytes) -> str:
    """Return the Unicode encoding that the first bytes suggest."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows by the zero byte beside each of the first four ASCII characters.
    if data[1:8:2] == b"\0\0\0\0":
        return "utf-16-le"
    if data[0:8:2] == b"\0\0\0\0":
        return "utf-16-be"
    return "utf-8"


def _decode_legacy(data: bytes) -> tuple[str, str]:
    """Return the text of a file that is not all UTF-8, and the name of the encoding that was guessed."""
    encoding = _guess_legacy_encoding(data)
    # Each line is decoded by itself, because rows pasted together from two files can differ in encoding.
    lines = (line[0] for line in re.finditer(rb"[^\r\n]+[\r\n]*|[\r\n]+", data))
    text = "".join(line.decode("utf-8" if _is_utf8(line) else encoding, "replace") for line in lines)
    return text, _LEGACY[encoding]


def _guess_legacy_encoding(data: bytes) -> str:
    """Return the encoding that gives the fewest unlikely characters, or refuse if even that gives many.

    General detectors are no use here: they take a list with two or three accents for Baltic or Central European text.
    """
    sample = bytearray()  # Each run of non-ASCII bytes, with its neighbours.
    for match in re.finditer(rb"[\x20-\x7e]?[\x80-\xff]+[a-z]?", data):
        if not _is_utf8(match[0]):
            sample += match[0][:_SAMPLE_BYTES] + b"\n"
        if len(sample) > _SAMPLE_BYTES:
            break
    oddities = {name: len(_UNLIKELY.findall(sample.decode(name, "replace"))) for name in _LEGACY}
    encoding = min(oddities, key=lambda name: oddities[name])
    non_ascii_bytes = sum(1 for byte in sample if byte > 127)
    if oddities[encoding] > max(2, non_ascii_bytes / 4):
        raise TableError(NOT_TEXT if b"\0" in data else f"its text encoding cannot be recognised; {_ADVICE}")
    return encoding


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
