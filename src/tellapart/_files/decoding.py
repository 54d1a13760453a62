"""Turning the bytes of a file into text."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from tellapart._base.errors import InputError

# What spreadsheets and editors write. A longer list makes the guess on a short file worse.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 cp1251 cp932 gb18030 cp949"


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report a failure to open, read or unpack a file as bad input."""
    try:
        yield
    except InputError:
        raise
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from None


def encoding_of(data: bytes, name: str) -> str:
    """The encoding of the file that starts with these bytes."""
    import chardet

    found = chardet.detect(data, max_bytes=max(len(data), 1), include_encodings=_ENCODINGS.split())[
        "encoding"
    ]
    if found is None:
        raise InputError(f"{name} is not text: save it as plain text in UTF-8.")
    return "utf-8" if found == "ascii" else found
