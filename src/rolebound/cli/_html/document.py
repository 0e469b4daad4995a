"""A self-contained page, built as a tree so that no text can become markup."""

from __future__ import annotations

from collections.abc import Iterable
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from rolebound._secrets import redact
from rolebound.cli._terminal import safe

Child = Element | str | None

# Were markup ever to get through, it could still run nothing and fetch nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def tag(name: str, /, *children: Child, **attributes: object) -> Element:
    """An element. A string is always text, and None is left out. Write `class` as `class_`."""
    element = Element(name, {_attribute(key): str(value) for key, value in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + safe(redact(child))
        elif child:
            element.text = (element.text or "") + safe(redact(child))
    return element


def _attribute(keyword: str) -> str:
    return keyword.rstrip("_").replace("_", "-")


def table(headings: Iterable[str], rows: Iterable[Element], kind: str = "") -> Element:
    head = tag("tr", *(tag("th", heading, scope="col") for heading in headings))
    return tag("table", tag("thead", head), tag("tbody", *rows), class_=kind)


def row(*cells: Child, kind: str = "") -> Element:
    return tag("tr", *(tag("td", cell) for cell in cells), class_=kind)


def section(title: str, *children: Child) -> Element:
    return tag("section", tag("h2", title), *children)


def document(title: str, *body: Child) -> str:
    """It is all ASCII, so it is the same file whatever the encoding of standard output."""
    style = Element("style")
    style.text = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        style,
    )
    page = tag("html", head, tag("body", tag("main", *body)), lang="en")
    text: str = tostring(page, encoding="us-ascii", method="html").decode()
    # GitHub's runner would obey either in a job's log. So the styles can have no pseudo-elements.
    return "<!doctype html>\n" + text.replace("##[", "#&#35;[").replace("::", ":&#58;")
