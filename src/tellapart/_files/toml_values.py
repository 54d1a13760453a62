"""The values in a problem file: numbers, vectors and matrices, typed in or given as the path of a table."""

import json
import math
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tellapart._base.errors import InputError
from tellapart._base.names import Names, unknown_name
from tellapart._base.saved import FilePath
from tellapart._base.text import listing, quoted, shown
from tellapart._files.decoding import reading

LARGEST_FILE = 16 << 20

_QUOTED_NUMBER = re.compile(r"\s*([+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30}))\s*(%?)\s*")
# tomllib takes quadratic time and memory in the number of parts of one dotted key.
_ENDLESS_KEY = re.compile(
    r"""(?:^|[{,])[ \t\[]{0,99}(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+') *+\. *+){99}""", re.M
)


def read_toml(path: FilePath) -> "Value":
    name = shown(os.fspath(path))
    with reading(name), open(path, "rb") as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise InputError(f"{name} is over {LARGEST_FILE >> 20} MB: give its long vectors as paths of tables.")
    try:
        text = data.decode(json.detect_encoding(data))
        if _ENDLESS_KEY.search(text):
            raise RecursionError
        return Value(tomllib.loads(text), Path(path))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: the text is not UTF-8: save the file as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a problem file.") from None
    except ValueError as error:
        raise InputError(f"{name} is not valid TOML: {shown(error)}{_hint(text, str(error))}.") from None


def _hint(text: str, complaint: str) -> str:
    """The mend for the slips that people make most, judged from the line at fault."""
    found = re.search(r"at line (\d+)", complaint)
    line = text.split("\n")[int(found[1]) - 1] if found else ""
    if re.search("[“”‘’]", line):
        return ": use straight quotation marks"
    if re.search(r'\d ?%(?!")', line):
        return ': put a percentage in quotation marks, as in "4%"'
    if re.search(r"= *\d+,\d", line):
        return ": write numbers with a decimal point"
    return ": write a path with / between folders" if "\\" in line else ""


@dataclass(frozen=True)
class Value:
    """A value, and the keys that lead to it, which every error names."""

    raw: Any
    file: Path
    keys: str = ""

    def error(self, reason: str) -> InputError:
        place = ", ".join(filter(None, [shown(self.file), self.keys]))
        return InputError(f"{place}: {reason}{'' if reason.endswith(('.', '?')) else '.'}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Add this place to the errors of code that knows nothing of files."""
        try:
            yield
        except InputError as error:
            raise self.error(str(error)) from None

    def _wrong(self, wanted: str) -> InputError:
        kinds: dict[type, str] = {list: "a list", dict: "a table of keys"}
        return self.error(f"this must be {wanted}, not {kinds.get(type(self.raw)) or repr(self.raw)[:60]}")

    def table(
        self, allowed: Collection[str] | None = None, required: Collection[str] = ()
    ) -> dict[str, "Value"]:
        if not isinstance(self.raw, dict):
            raise self._wrong(f"a table with the keys {listing(required)}" if required else "a table of keys")
        for key in self.raw:
            if allowed is not None and key not in allowed:
                raise self.error(str(unknown_name("key", key, allowed)))
        for key in required:
            if key not in self.raw:
                raise self.error(f"the key {quoted(key)} is missing")
        return {key: self._under(key, raw) for key, raw in self.raw.items()}

    def _under(self, key: str, raw: Any) -> "Value":
        part = key if key.isidentifier() else quoted(key[:60])
        return Value(raw, self.file, f"{self.keys}.{part}" if self.keys else part)

    def items(self) -> list["Value"]:
        if not isinstance(self.raw, list):
            raise self._wrong("a list")
        if not self.raw:
            raise self.error("the list is empty")
        return [Value(raw, self.file, f"{self.keys}[{at}]") for at, raw in enumerate(self.raw, 1)]

    def text(self) -> str:
        if not isinstance(self.raw, str):
            raise self._wrong("text in quotation marks")
        return self.raw

    def choice(self, what: str, choices: Collection[str]) -> str:
        if (chosen := self.text().strip().lower()) not in choices:
            raise self.error(str(unknown_name(what, self.raw, choices)))
        return chosen

    def number(self) -> float:
        if isinstance(self.raw, str) and (written := _QUOTED_NUMBER.fullmatch(self.raw)):
            return float(written[1] + "e-2" * len(written[2]))  # the very float 0.07, as 7 / 100 may not be
        if type(self.raw) is int and abs(self.raw) < 1e300:
            return float(self.raw)
        if type(self.raw) is not float or math.isnan(self.raw):
            raise self._wrong('a number, or a percentage such as "4%"')
        return self.raw

    def names_a_table(self) -> bool:
        path = self.raw.get("file") if isinstance(self.raw, dict) else self.raw
        return isinstance(path, str) and "%" not in path[-1:] and any(map(str.isalpha, path))

    def path(self, options: Collection[str]) -> tuple[Path, dict[str, "Value"]]:
        """The table that this names, beside the problem file, and the options given with it."""
        given = self.table(["file", *options], ["file"]) if isinstance(self.raw, dict) else {"file": self}
        return self.file.absolute().parent / given.pop("file").text(), given

    def vector(self, names: Names | None) -> Any:
        """A list in order, or a mapping by name, as the library takes them."""
        if self.names_a_table():
            from tellapart._files.number_table import read_vector

            path, options = self.path(["column", "sheet"])
            texts = {key: value.text() for key, value in options.items()}
            with self.blamed():
                return read_vector(path, names, **texts)
        if isinstance(self.raw, dict) and names is not None:
            entries = self.table()
            vector = {self._label(key, names): value.number() for key, value in entries.items()}
            if len(vector) < len(entries):
                raise self.error(f"one {names.what} is named twice")
            return vector
        if not isinstance(self.raw, list):
            return self.number()
        if self.raw and all(type(entry) is float and entry == entry for entry in self.raw):
            return self.raw
        return [entry.number() for entry in self.items()]

    def _label(self, key: str, names: Names) -> Any:
        """TOML's keys are always text, even where the names are numbers."""
        if names.find(key) is not None:
            return key
        from tellapart._files.numbers import parse_number

        number = parse_number(key)
        at = None if number is None else names.find(number)
        with self.blamed():
            return names[names.index(key) if at is None else at]

    def matrix(self, *, columns: Names | None = None, rows: Names | None = None) -> Any:
        """A list of rows. In a table, the names put the columns or the rows in order."""
        if not self.names_a_table():
            if not any(isinstance(row.raw, list | dict) or row.names_a_table() for row in self.items()):
                return self.vector(None)
            return [row.vector(columns) for row in self.items()]
        from tellapart._files.number_table import read_matrix

        path, options = self.path(["sheet"])
        texts = {key: value.text() for key, value in options.items()}
        with self.blamed():
            return read_matrix(path, columns, rows, **texts)
