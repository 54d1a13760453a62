"""Which of two symbols a column counts, in a table of so many defective out of so many."""

import re

from tellapart._base.text import quoted
from tellapart._files.roles import bare_title
from tellapart._files.table import Table
from tellapart._files.words import Lookup, key

_GOOD = re.compile(r"ok|okay|good|fine|sound|pass(ed|es)?|conforming|accept(ed|able)?|non-?defective|in spec")
_BAD = re.compile(
    r"d|bad|nok|not ok|defect(s|ives?)?|fail(ed|s)?|faulty|non-?conforming|reject(ed|s)?|scrap|out of spec"
)
_HAPPENED = {"0": False, "1": True, "no": False, "yes": True, "false": False, "true": True}


def counted_symbol(table: Table, column: int, lookup: Lookup, chosen: str | None) -> int:
    """The one that the user or the header names, or else the defective one, or else 1, yes or true."""
    names, title = lookup.names, bare_title(table, column)
    if chosen is not None:
        return names.index(chosen) if (at := lookup.find(chosen)) is None else at
    if title and (at := lookup.find(title)) is not None:
        return at
    words = [key(str(name)) for name in names]
    is_bad = [bool(_BAD.fullmatch(words[at]) or _GOOD.fullmatch(words[1 - at])) for at in (0, 1)]
    if sum(is_bad) == 1:
        return is_bad.index(not any(map(_GOOD.fullmatch, title.split())) or bool(_BAD.fullmatch(title)))
    happened = [_HAPPENED.get(word) for word in words]
    if set(happened) == {False, True}:
        return happened.index(True)
    raise table.error(
        f"this could count {quoted(names[0])} or {quoted(names[1])}: say which with --symbol", column=column
    )
