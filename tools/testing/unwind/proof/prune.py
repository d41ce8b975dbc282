# SPDX-License-Identifier: GPL-2.0
"""Take the functions that a proof cannot call out of its preprocessed text.

The kernel's headers define thousands of functions, and CBMC cannot compile
them all. A function that is taken out keeps its declaration. CBMC fails any
call of such a function, so a mistake here cannot make a proof pass.

CBMC would skip inline assembly in silence. So a function is taken out too if
it has any that gives a result or jumps, and a proof then needs a model of it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# A function called stub_foo() takes the place of foo().
STUB = "stub_"

_LITERAL = r'"(?:\\.|[^"\\\n])*"' + r"|'(?:\\.|[^'\\\n])*'"
_TOKEN = re.compile(rf"^#.*|{_LITERAL}|[(){{}};=]", re.M)
_WORD = re.compile(rf"^#.*|{_LITERAL}|(\w+)", re.M)
_NOT_A_NAME = re.compile(r"(__)?(attribute|typeof|typeof_unqual)(__)?")
_ASSEMBLY = re.compile(rf'\b_*asm_*\b[\w\s]*\bgoto\b|'
                       rf'\b_*asm_*\b(?:{_LITERAL}|[^;"])*?"[=+]&?\w+"\s*\(')


@dataclass(frozen=True)
class _Function:
    name: str
    start: int      # of the body, braces included
    end: int


def _functions(text: str) -> Iterator[_Function]:
    name, depth, start, has_value = "", 0, 0, False
    for token in _TOKEN.finditer(text):
        char, at = token[0], token.start()
        if char == "(" and not depth and not name:
            word = re.search(r"(\w+)\s*$", text[max(at - 200, 0):at])
            if word and not _NOT_A_NAME.fullmatch(word[1]):
                name = word[1]
        elif char == "{" and not depth:
            start = at
        elif char == "=" and not depth:
            has_value = True

        depth += (char in ("(", "{")) - (char in (")", "}"))
        if depth:
            continue
        if char == "}" and name and not has_value:
            yield _Function(name, start, token.end())
        if char in ("}", ";"):
            name, has_value = "", False


def prune(text: str, entry: str) -> tuple[str, list[str]]:
    """Return the text, and the functions whose calls are to go to stubs."""
    functions = list(_functions(text))
    bodies = {f.name: text[f.start:f.end] for f in functions}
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
            pending += set(_WORD.findall(bodies[name]))

    parts, at = [], 0
    for function in functions:
        if function.name not in kept:
            # The lines that are left keep their numbers.
            body = text[function.start:function.end]
            parts += [text[at:function.start], ";",
                      re.sub(r"(?m)^[^#\n].*", "", body)]
            at = function.end
    return "".join(parts) + text[at:], sorted(stubbed)
