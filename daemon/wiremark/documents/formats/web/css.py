"""The cascade: which CSS declarations apply to each element of a page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

# A property, its value, and whether it is marked as important.
Declaration = tuple[str, str, bool]
Specificity = tuple[int, int, int]

# The CSS properties that old HTML attributes stand for. Any CSS rule overrides them.
_ATTRIBUTES = {"bgcolor": "background-color", "background": "background-image"}
_COLOUR_ATTRIBUTES = {"font": "color", "body": "text"}


class Cascade:
    def __init__(self, page: LexborHTMLParser) -> None:
        self._matched: defaultdict[int, list[tuple[Specificity, list[Declaration]]]]
        self._matched = defaultdict(list)
        for sheet in page.css("style"):
            if not _suits_screen(sheet.attributes.get("media") or ""):
                continue
            for rule in _rules(tinycss2.parse_stylesheet(sheet.text())):
                declarations = _declarations(tinycss2.serialize(rule.content))
                for selector in _selectors(rule.prelude):
                    match = (_specificity(selector), declarations)
                    # A browser, too, ignores a selector that it does not know.
                    with suppress(SelectolaxError):
                        for node in page.css(tinycss2.serialize(selector)):
                            self._matched[node.mem_id].append(match)

    def style_of(self, node: LexborNode) -> dict[str, str]:
        """The winning value of each property that is declared for this element."""
        attributes = node.attributes
        declarations = list(_hints(node.tag or "", attributes))
        for _, matched in sorted(self._matched.get(node.mem_id, ()), key=lambda match: match[0]):
            declarations += matched
        declarations += _declarations(attributes.get("style") or "")
        return {name: value for name, value, _ in sorted(declarations, key=lambda d: d[2])}


def _hints(tag: str, attributes: dict[str, str | None]) -> Iterator[Declaration]:
    if "hidden" in attributes or (tag == "dialog" and "open" not in attributes):
        yield "display", "none", False
    if tag == "a" and "href" in attributes:
        yield "color", "blue", False
    if tag == "mark":
        yield "background-color", "yellow", False
    names = _ATTRIBUTES | ({_COLOUR_ATTRIBUTES[tag]: "color"} if tag in _COLOUR_ATTRIBUTES else {})
    for attribute, name in names.items():
        if value := (attributes.get(attribute) or "").strip().lower():
            yield name, f"#{value}" if re.fullmatch("[0-9a-f]{6}", value) else value, False


def _rules(nodes: list[Any]) -> Iterator[Any]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield node
        elif node.type == "at-rule" and node.content:
            keyword, condition = node.lower_at_keyword, tinycss2.serialize(node.prelude)
            is_for_screen = keyword == "media" and _suits_screen(condition)
            if is_for_screen or keyword in ("layer", "supports"):
                yield from _rules(tinycss2.parse_rule_list(node.content))


def _suits_screen(queries: str) -> bool:
    """Whether a media query holds on a wide screen with a light theme."""
    holds = r"(?:\s|only|screen|all|and|not\s+print|\(\s*min-width[^)]*\))*"
    return any(re.fullmatch(holds, query) for query in queries.lower().split(","))


def _selectors(prelude: list[Any]) -> Iterator[list[Any]]:
    """The selectors of a list, without those such as `p::before` that style no text of its own."""
    selectors: list[list[Any]] = [[]]
    for token in prelude:
        if token == ",":
            selectors.append([])
        else:
            selectors[-1].append(token)
    for selector in selectors:
        if not re.search(r"::|:(?:before|after|first-l)", tinycss2.serialize(selector), re.I):
            yield selector


def _specificity(selector: list[Any]) -> Specificity:
    ids = classes = tags = 0
    for previous, token in zip([None, *selector], selector, strict=False):
        if token.type == "hash":
            ids += 1
        elif token.type == "function" and token.lower_name in ("is", "not", "has"):
            inner = max(map(_specificity, _selectors(token.arguments)), default=(0, 0, 0))
            ids, classes, tags = ids + inner[0], classes + inner[1], tags + inner[2]
        elif token.type == "[] block" or previous in (".", ":"):
            classes += getattr(token, "lower_name", "") != "where"
        elif token.type == "ident":
            tags += 1
    return ids, classes, tags


@lru_cache(maxsize=256)
def _declarations(block: str) -> list[Declaration]:
    found = []
    for item in tinycss2.parse_blocks_contents(block, skip_comments=True):
        if item.type == "declaration":
            value = tinycss2.serialize(item.value).strip().lower()
            found += [(*pair, item.important) for pair in _expand(item.lower_name, value)]
    return found


def _expand(name: str, value: str) -> list[tuple[str, str]]:
    """The two shorthands that bear on visibility, as the properties that they set."""
    if name == "background":
        is_picture = "url(" in value or "gradient(" in value
        return [("background-color", value), ("background-image", value if is_picture else "none")]
    if name == "font":
        size = re.search(r"(?<![\w.])(?:[\d.]+(?:[a-z]+|%)|0\b)", value)
        return [("font-size", size[0] if size else "medium")]
    return [(name, value)]
