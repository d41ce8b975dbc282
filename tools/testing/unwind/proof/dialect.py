# SPDX-License-Identifier: GPL-2.0
"""Say in other words what CBMC 6.6 does not take of the kernel's C."""

import re


def without_enum(text: str) -> str:
    """CBMC crashes on `a ?: b` of an enum, so use GCC's type for this one."""
    return re.sub(r"\benum unwind_verdict\b(?! {)", "unsigned int", text)


def _members(text: str, tag: str) -> str:
    """The braces that define `tag`, and what is in them, on one line."""
    start = text.index(f"{tag} {{") + len(tag)
    depth = 0
    for brace in re.finditer("[{}]", text[start:]):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            break
    lines = text[start:start + brace.end()].splitlines()
    return " ".join(line for line in lines if not line.startswith("#"))


def without_bare_tags(text: str) -> str:
    """With -fms-extensions, `struct tag;` in a struct brings tag's members.

    CBMC would leave them out, so write an anonymous struct that has them.
    """
    def expand(member: re.Match[str]) -> str:
        tag = f"{member[1]} {member[2]}"
        if f"{tag} {{" not in text[:member.start()]:
            return member[0]
        return f" {member[1]}{_members(text, tag)};"

    return re.sub(r"(?m)^ +(struct|union) (\w+);", expand, text)
