"""Pieces of a page. Each takes plain text, and escapes it."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from tellapart._base.text import shown

_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1a1a1a; background: white; overflow-wrap: anywhere;
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem } h3 { font-size: 1rem; margin-bottom: 0 }
h2 { font-size: 1.2rem; border-bottom: 1px solid #bbb; margin-top: 2rem } h2, h3 { break-after: avoid }
h1 + p { font-size: 1.15rem; background: #eef3f8; padding: .8rem 1rem }
ul { margin: .2rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; border-bottom: 1px solid #ddd; text-align: right; overflow-wrap: normal }
tr > :first-child { text-align: left } tr { break-inside: avoid }
.table { overflow-x: auto; margin: .8rem 0 } .long { columns: 14rem; font-size: .8rem }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr));
  gap: 1.5rem }
figure { margin: 0; break-inside: avoid } img { width: 100%; max-width: 34rem }
figcaption, footer { font-size: .85rem; color: #444 } footer { margin-top: 2rem }
@media print { body { font-size: 10.5pt; margin: 0 } .table { overflow: visible }
  .figures { grid-template-columns: 1fr 1fr } }
"""
# The page needs no script and no network, so the browser is told to allow neither.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def element(tag: str, text: object) -> str:
    return f"<{tag}>{escape(shown(text))}</{tag}>"


def table(header: Sequence[object], rows: Iterable[Sequence[object]], *, long: bool = False) -> str:
    """A `long` table flows into several columns."""
    head = "".join(element("th", cell) for cell in header)
    body = "\n".join(f"<tr>{''.join(element('td', cell) for cell in row)}</tr>" for row in rows)
    kind = "long" if long else "table"
    return f'<div class="{kind}"><table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>'


def figure(svg: bytes, title: str, caption: str) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    words = f"{element('b', title + '.')} {escape(caption)}"
    return f'<figure><img src="{source}" alt="{escape(title)}"><figcaption>{words}</figcaption></figure>'


def page(title: str, body: Iterable[str]) -> str:
    head = [
        '<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        element("title", title),
        f"<style>{_STYLE}</style>",
    ]
    top = ["<!DOCTYPE html>", '<html lang="en">', "<head>", *head, "</head>", "<body>", element("h1", title)]
    return "\n".join([*top, *body, "</body>", "</html>", ""])
