"""Turns a user's file into text. The encoding is never guessed."""

import io
from collections.abc import Iterable, Iterator

import webencodings
from django.utils.translation import gettext as _

from memoryconsole.lib.errors import Invalid


def decode(data: bytes, encoding: str = "") -> str:
    """Read by the byte-order mark, or else in `encoding` or UTF-8. Every line then ends in LF."""
    try:
        text: str = webencodings.decode(data, encoding or "utf-8", errors="strict")[0]
    except LookupError:
        unknown = _("There is no encoding of this name. Give one such as windows-1252.")
        raise Invalid(unknown, field="encoding") from None
    except UnicodeDecodeError as error:
        raise _undecodable(error, encoding) from None
    if "\0" in text:
        raise _not_text(text)
    return _with_line_feeds(text)


def decode_chunks(chunks: Iterable[bytes], encoding: str = "") -> Iterator[str]:
    """Read as `decode` does, a piece at a time. Line ends stay as they are."""
    try:
        yield from webencodings.iter_decode(chunks, encoding or "utf-8", errors="strict")[0]
    except (LookupError, UnicodeDecodeError):
        remedy = _("Save the file as UTF-8, or say which encoding it has.")
        raise Invalid(remedy, field="encoding") from None


def _with_line_feeds(text: str) -> str:
    return io.StringIO(text, newline=None).read()


def _place_after(text: str) -> str:
    text = _with_line_feeds(text)
    place = {"line": text.count("\n") + 1, "column": len(text) - text.rfind("\n")}
    return _("line %(line)d, column %(column)d") % place


def _undecodable(error: UnicodeDecodeError, encoding: str) -> Invalid:
    if error.encoding == "utf-8" and b"\0" in error.object:
        return _not_text(error.object.partition(b"\0")[0].decode(errors="replace"))
    cause = _("The text is not %(name)s at %(place)s.") % {
        # Python calls every one-byte encoding "charmap".
        "name": (error.encoding if error.encoding.startswith("utf") else encoding).upper(),
        "place": _place_after(error.object[: error.start].decode(error.encoding, "replace")),
    }
    remedy = _("Save the file as UTF-8, or say which encoding it has.")
    return Invalid(f"{cause} {remedy}", field="encoding")


def _not_text(text: str) -> Invalid:
    cause = _(
        "It has a NUL character at %s, so it is not a text file, or is UTF-16 with no byte-order "
        "mark."
    ) % _place_after(text.partition("\0")[0])
    remedy = _("Save it as CSV or plain text in UTF-8, or say which encoding it has.")
    return Invalid(f"{cause} {remedy}", field="encoding")
