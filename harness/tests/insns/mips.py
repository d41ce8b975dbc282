# SPDX-License-Identifier: GPL-2.0
"""What a MIPS instruction does, from the text of LLVM or of objdump."""

import re

from . import UNBOUNDED, ZERO, Effect, Store

RA = 31
NAMES = {"zero": 0, "gp": 28, "sp": 29, "fp": 30, "ra": 31}

# These only read their first operand, or it is no general register.
READERS = re.compile(
    r"(s[bhwd][lr]?e?|saad?|gss\w+|[sl][wdu]x?c[123]|t(eq|ne|ge|lt)i?u?|"
    r"d?mt\w+|ctt?c\w+|d?multu?|m(add?|sub)u?|cmpu?\.\w+\.(ph|qb)|"
    r"wrdsp|ginv[it]|jr(\.hb)?|ji(al)?c|jrc|jalrc|"
    r"b(?!itrev|itswap|align|addu).*)$")
STORES = {
    1: "sbe?|gssbx", 2: "she?|gsshx", 4: "s[wc]e?|sw[lr]e?|swx?c[123]|gssw.*",
    8: "sc?d|sd[lr]|s[du]x?c[123]|gssd.*", 16: r"st\.[bhwd]|gssq.*",
}
# Octeon's. Each has a base alone, and those that begin with l load too.
ATOMIC = re.compile(r"(saa|la[idscaw])(d?)$")
LOADS = re.compile(r"l|gsl|cache|dct[rw]|pref|synci")
ARITHMETIC = re.compile(r"d?(add|sub)i?u?$|(and|x?or)i?$|d?lsa|mov[ft]$|"
                        r"d?(ins|ext)[mu]?$|d?s(ll|r[la])(32)?$|d?aui$|move$|"
                        r"(cins|exts)(32)?$|baddu$")
# What a system call or a hypercall may change.
NOT_PRESERVED = {*range(1, 16), *range(24, 28)}


def gpr(text):
    """The number of a general register, or None."""
    name = text.removeprefix("$")
    if name == text or not (name.isdigit() or name in NAMES):
        return None
    return int(NAMES.get(name, name)) or ZERO


def branch(name, args, effect):
    registers = list(map(gpr, args))
    if re.fullmatch(r"j(al)?r(\.hb|c)?|ji(al)?c", name):
        link = (ZERO if "al" not in name else
                registers[0] if len(args) == 2 and "r" in name else RA)
        effect.writes = {link}
        effect.flow = "indirect" if link == ZERO else "call"
        effect.target = (registers[-1] if "r" in name else
                         ZERO if int(args[1], 0) else registers[0])
    elif name in ("j", "jal"):
        effect.flow = "call" if name == "jal" else "jump"
        effect.direct, effect.target = True, int(args[0], 0)
    elif re.match("b(?!reak|it|align|i?add|clr|set|neg|ins|m[nz]|sel)|nal",
                  name):
        effect.flow = "call" if "al" in name else "jump"
        effect.direct = True
        effect.target = int(args[-1], 0) - 4 if args else 0
        effect.likely = bool(re.fullmatch(r"b\w+(?<!a)l", name))
        effect.conditional = not (
            name in ("b", "bal", "bc", "balc")
            or (name == "beq" and registers[0] == registers[1])
            or (re.fullmatch("beqz|bgez(al)?l?", name)
                and registers[0] == ZERO))
    else:
        return
    effect.has_slot = not name.endswith("c")
    if effect.direct and effect.flow == "call":
        effect.writes = {RA}


def memory(name, args, effect, word_size):
    first, base, *second = re.split("[(,]", args[-1].rstrip(")"))
    base, index = gpr(base), gpr(second[0] if second else first)
    offset = 0 if gpr(first) else int(first, 0)
    if name == "gslq":
        effect.writes.add(gpr(args[1]))
    if name == {4: "lw", 8: "ld"}[word_size]:
        effect.facts.add(("load", gpr(args[0]), base, offset, 0))
    if LOADS.match(name):
        return

    size = next((size for size, names in STORES.items()
                 if re.fullmatch(names, name)), UNBOUNDED)
    effect.stores.append(Store(
        base, offset, size, (index, 1) if index else (),
        bool(re.fullmatch("s[wd][lr]e?|suxc1", name))))
    if name in ("sw", "sd"):
        effect.facts.add(("store", gpr(args[0]), base, offset, size))


def arithmetic(name, args, effect, word_size):
    to, *rest = map(gpr, args)
    d = "d" if word_size == 8 else ""
    if ARITHMETIC.match(name):
        effect.sources = set(rest)
    elif name in ("movn", "movz"):
        effect.sources = {to, rest[0]}
    if name == f"{d}addiu":
        effect.facts.add(("add", to, rest[0], int(args[2], 0)))
    elif name == "ori":
        effect.facts.add(("or", to, rest[0], int(args[2], 0)))
    elif name == "dli":     # objdump's name for an ori from $0 on Loongson
        effect.facts.add(("or", to, ZERO, int(args[1], 0)))
    elif name == "lui":
        upper = int(args[1], 0) << 16
        effect.facts.add(("add", to, ZERO, (upper ^ 1 << 31) - (1 << 31)))
    elif name == "dsll32" and not int(args[2], 0):
        effect.facts.add(("upper-half", to, rest[0]))
    elif name == "move":
        effect.facts.add(("add", to, rest[0], 0))
    elif name == f"{d}negu" and rest == [ZERO]:
        effect.facts.add(("add", to, ZERO, 0))
    elif name in ("or", f"{d}addu", f"{d}subu") and rest[1] == ZERO:
        effect.facts.add(("add", to, rest[0], 0))
    elif name in ("or", f"{d}addu") and rest[0] == ZERO:
        effect.facts.add(("add", to, rest[1], 0))
    elif name in (f"{d}addu", f"{d}subu", f"{d}negu"):
        effect.facts.add(("add-reg", to, *[ZERO, *rest][-2:],
                          1 if "add" in name else -1))


def is_bug(name, args):
    """The kernel's BUG()."""
    return name == "break" and [int(arg, 0) for arg in args] == [12]


def effect_of(text, word_size):
    name, _, operands = text.replace("\t", " ").partition(" ")
    args = re.findall(r"(?:\(.*?\)|[^, ])+", operands)
    effect = Effect()

    # The short forms of these two leave the result out.
    if args and not READERS.match(name) and not (
            re.fullmatch("d?divu?2|yield1", f"{name}{len(args)}")):
        effect.writes.add(gpr(args[0]))
    if atomic := ATOMIC.match(name):
        effect.stores.append(Store(gpr(args[1].strip("()")), 0,
                                   8 if atomic[2] else 4))
    elif args and args[-1].endswith(")"):
        memory(name, args, effect, word_size)
    elif effect.writes - {None}:
        arithmetic(name, args, effect, word_size)

    if name in ("syscall", "hypcall"):
        effect.writes = set(NOT_PRESERVED)
    elif name in ("eret", "eretnc", "deret") or is_bug(name, args):
        effect.flow = "stop"
    elif name in ("break", "sigrie") or (name == "teq" and args[0] == args[1]):
        effect.flow = "trap"
    branch(name, args, effect)
    return effect
