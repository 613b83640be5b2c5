"""Telling a file of cases, with inputs and outputs, from other tables."""

import re

from metaopt.problems.documents import Document
from metaopt.tables.layout import named_layout

CASE_TITLE = re.compile(r"(input|output)[ _]?(\d*)\s*(?::\s*(\w+))?", re.IGNORECASE)


def heads_cases(names: list[str]) -> bool:
    sides = {found[1].lower() for name in names if (found := CASE_TITLE.fullmatch(name))}
    return sides == {"input", "output"} or "input1" in map(str.lower, names)


def holds_cases(document: Document) -> bool:
    text = document.text
    if document.is_json:
        return bool(re.search(r'"(input|output)[ _]?\d*"\s*:', text[:1000], re.IGNORECASE))
    is_named = re.search("input", text[:10_000], re.IGNORECASE)
    return bool(is_named and named_layout(document.path, text, heads_cases))
