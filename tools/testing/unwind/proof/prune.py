# SPDX-License-Identifier: GPL-2.0
"""Take the functions that a proof cannot call out of its preprocessed text.

The kernel's headers have thousands of functions. CBMC cannot compile some, and
is slow over the rest. A function that is taken out keeps its declaration if
anything names it. CBMC fails any call of a function that has no body, so a
mistake here cannot make a proof pass.

CBMC would skip inline assembly in silence. So a function is taken out too if
it has any that gives a result or jumps, and a proof then needs a model of it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# A function called stub_foo() takes the place of foo().
STUB = "stub_"

_LITERAL = r'"(?:\\.|[^"\\\n])*"' + r"|'(?:\\.|[^'\\\n])*'"
_TOKEN = re.compile(rf"^#.*|{_LITERAL}|[(){{}};=,]", re.M)
_WORD = re.compile(rf"^#.*|{_LITERAL}|(\w+)", re.M)
_NOT_A_NAME = re.compile(r"_*(attribute|typeof|typeof_unqual|asm)_*")
_NOT_A_FUNCTION = re.compile("typedef|_Static_assert")
_ASSEMBLY = re.compile(rf'\b_*asm_*\b[\w\s]*\bgoto\b|'
                       rf'\b_*asm_*\b(?:{_LITERAL}|[^;"])*?"[=+]&?\w+"\s*\(')


@dataclass(frozen=True)
class _Item:
    """A declaration or a definition, outside any function."""
    function: str   # its name, if it is a function
    head: str
    body: str       # of a function, with its braces


def _items(text: str) -> Iterator[_Item]:
    name, depth, start, body, is_data = "", 0, 0, 0, False
    for token in _TOKEN.finditer(text):
        char, at = token[0], token.start()
        if char == "(" and not depth and not name:
            word = re.match(r"\s*(\w+)", text[max(at - 200, 0):at][::-1])
            if word and not _NOT_A_NAME.fullmatch(word[1][::-1]):
                name = word[1][::-1]
        elif char == "{" and not depth:
            body = at
            is_data = is_data or not name
        elif char in ("=", ",") and not depth:
            is_data = True

        depth += (char in ("(", "{")) - (char in (")", "}"))
        if depth or not (char == ";" or char == "}" and not is_data):
            continue
        end = token.end()
        body = body if char == "}" else end
        if char == ";" and _NOT_A_FUNCTION.search(text, start, end):
            is_data = True
        yield _Item("" if is_data else name, text[start:body], text[body:end])
        name, start, is_data = "", end, False
    yield _Item("", text[start:], "")


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def _blank(text: str) -> str:
    """The lines that come after it keep their files and numbers."""
    return re.sub(r"(?m)^[^#\n].*", "", text)


def _reach(bodies: dict[str, str], entry: str) -> tuple[set[str], set[str]]:
    """The functions that keep their bodies, and those that have stubs."""
    kept: set[str] = set()
    stubbed: set[str] = set()
    pending = [entry]
    while pending:
        name = pending.pop()
        if STUB + name in bodies:
            stubbed.add(name)
            name = STUB + name
        if (name in bodies and name not in kept
                and not _ASSEMBLY.search(bodies[name])):
            kept.add(name)
            pending += _words(bodies[name])
    return kept, stubbed


def prune(text: str, entry: str) -> tuple[str, list[str]]:
    """Return the text, and the functions whose calls are to go to stubs."""
    items = list(_items(text))
    bodies = {item.function: item.body for item in items if item.body}
    kept, stubbed = _reach(bodies, entry)
    named = kept | {""} | _words("\n".join(
        [*(item.head for item in items if not item.function),
         *(bodies[name] for name in kept)]))

    parts = []
    for item in items:
        if item.function not in named:
            parts.append(_blank(item.head + item.body))
        elif item.body and item.function not in kept:
            parts.append(f"{item.head};{_blank(item.body)}")
        else:
            parts.append(item.head + item.body)
    return "".join(parts), sorted(stubbed)
