# SPDX-License-Identifier: GPL-2.0
"""What an A64 instruction does, from LLVM's text without aliases."""

import re

from . import UNBOUNDED, ZERO, Effect, Store, llvm

LR, SP = 30, 31
MAX_BLOCK = 2048

ATOMIC = r"ld(add|clr|eor|set|[su]max|[su]min)|swp"
LOADS = re.compile(rf"(?!{ATOMIC})(ld|r?prf|adr$)")
# These only read their first operand.
READERS = re.compile(
    r"st(?!l?x[rp])|cbn?z|tbn?z|b[lr]|ret|ccm[np]|rmif|setf|wf[ei]t|cterm|"
    r"trcit|gcsstt?r")
# Their operands may be pointers, or pieces of one.
ARITHMETIC = re.compile(
    r"(add|sub|adc|sbc|and|bic)[sg]?$|or[rn]|eo[rn]|cs(el|inc|inv|neg)|"
    r"[su]?bfm|bfi|bfxil|lsl|lsr|asr|ror|extr|[su]?m(add|sub)|[su]m(in|ax)|"
    r"adds?[vp]l")
SIGN_LR = re.compile(r"(pac|aut)i[ab](sp|z)|xpaclri")
SIZES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}


def disassemble(words):
    """Without aliases, LLVM gives an index a shift whether it has one or not.
    """
    args = "--triple=aarch64", "--mattr=+all"
    texts = llvm(words, *args, "-M", "no-aliases")
    again = [word for word, text in zip(words, texts)
             if text and re.search(r"lsl #\d\]", text)]
    right = dict(zip(again, llvm(again, *args)))
    return [right.get(word, text) for word, text in zip(words, texts)]


def gpr(text):
    """The number of a general register, or None."""
    match = re.fullmatch(r"[wx](\d+|zr)!?|w?sp", text)
    return match and (SP if not match[1] else
                      ZERO if match[1] == "zr" else int(match[1]))


def number(text):
    return int(text.rpartition("#")[2], 0)


def branch(name, args, effect):
    if re.fullmatch(r"bl?|bc?\.\w+|[ct]bn?z", name):
        effect.flow = "call" if name == "bl" else "jump"
        effect.conditional = name not in ("b", "bl")
        effect.direct, effect.target = True, number(args[-1])
    elif re.fullmatch(r"(br|blr|ret)(a[ab]z?)?", name):
        effect.flow = "call" if name.startswith("blr") else "indirect"
        effect.target = gpr(args[0]) if args else LR
    elif name.startswith(("eret", "drps", "dcps")):
        effect.flow = "stop"
    elif name in ("brk", "hlt", "udf"):
        effect.flow = "trap"
    if effect.flow == "call":
        effect.writes.add(LR)


def system(name, args, effect):
    if name in ("svc", "hvc", "smc"):
        effect.writes |= set(range(18))
    elif SIGN_LR.fullmatch(name):
        effect.writes.add(LR)
        effect.facts.add(("sign", LR))
    elif name.endswith("1716"):
        effect.writes.add(17)
    elif name == "msr" and args[0].lower() == "spsel":
        effect.writes.add(SP)
    elif name == "dc" and args[0] in ("zva", "gva", "gzva"):
        effect.stores.append(Store(gpr(args[1]), -MAX_BLOCK, 2 * MAX_BLOCK))
    elif name == "hint":
        return system({7: "xpaclri", 40: "chkfeat",
                       **dict.fromkeys(range(8, 16, 2), "pacia1716"),
                       **dict.fromkeys(range(24, 32), "paciasp"),
                       }.get(number(args[0]), "nop"), [], effect)
    elif name == "chkfeat":
        effect.writes.add(16)


def arithmetic(name, args, effect):
    to, *rest = map(gpr, args)
    if ARITHMETIC.match(name):
        effect.sources = set(rest)
    if not re.match("x|sp", args[0]):
        return
    shift = number(args[-1]) if re.match(r"\w+ #", args[-1]) else 0
    sign = -1 if name.startswith("sub") else 1
    if re.fullmatch("(add|sub)s?", name):
        if rest[1] is None:
            effect.facts.add(
                ("add", to, rest[0], sign * number(args[2]) << shift))
        elif args[2][0] == "x" and not re.match("[la]sr", args[-1]):
            effect.facts.add(("add-reg", to, *rest[:2], sign << shift))
    elif name == "orr" and rest[0] == ZERO and not shift:
        effect.facts.add(("add", to, rest[1], 0))
    elif re.fullmatch("(pac|aut)iz?[ab]|xpaci", name):
        effect.facts.add(("sign", to))


def bytes_moved(name, data):
    """The size of each register's part of a load or store."""
    if match := re.fullmatch(r"\{(.*)\.(\d*)(\w) \}(\[\d+\])?", data[0]):
        count = match[1].count(",") + 1
        return [count * int(match[2] or 1) * SIZES[match[3]]]
    if re.fullmatch("stz?2?g", name):
        return [32 if "2" in name else 16]
    if re.match("stl?x[rp]", name):
        data = data[1:]
    elif re.match(f"cas|{ATOMIC}", name):
        data = data[:len(data) // 2]
    if name.endswith("sw") or (data[0][0] == "w" and name[-1] in "bh"):
        return [SIZES[name[-1]]] * len(data)
    if re.match("ld.*s[bh]$", name):
        return [SIZES[name[-1]]]
    return [SIZES[register[0]] for register in data]


def memory(name, args, at, effect):
    data, after = args[:at], args[at + 1:]
    base, *inside = args[at].strip("[]!").split(", ")
    base, loads = gpr(base), LOADS.match(name)

    if name.startswith(("cpy", "set")):
        effect.writes |= {gpr(arg.strip("[]!")) for arg in args if "!" in arg}
        effect.stores.append(Store(base, -UNBOUNDED, 2 * UNBOUNDED))
        return
    if "prf" in name or re.match(r"\{? ?[zp]", data[0]):
        if not loads:
            effect.stores.append(Store(base, -UNBOUNDED, 2 * UNBOUNDED))
        return
    if name in ("stgm", "stzgm"):
        effect.stores.append(Store(base, -MAX_BLOCK, 2 * MAX_BLOCK))
        return

    if re.match(ATOMIC, name):
        effect.writes = {gpr(data[1])}
    elif name.startswith("casp"):
        effect.writes = set(map(gpr, data[:2]))
    elif loads:
        effect.writes = set(map(gpr, data))

    offset, index = 0, ()
    if inside and gpr(inside[0]) is None:
        offset = number(inside[0])
    elif inside:
        index = gpr(inside[0]), 1 << (number(inside[1])
                                      if "#" in inside[-1] else 0)
    if after or args[at].endswith("!"):
        effect.writes.add(base)
        if not after or gpr(after[0]) is None:
            effect.facts.add(("add", base, base,
                              number(after[0]) if after else offset))

    sizes = bytes_moved(name, data)
    if not loads:
        effect.stores.append(Store(base, offset, sum(sizes), index))
    if re.fullmatch("(ld|st)([ut]?r[bh]?|n?p|gp)", name) and not index:
        for nth, (register, size) in enumerate(zip(data, sizes)):
            effect.facts.add(("load" if loads else "store", gpr(register),
                              base, offset + nth * size, size))


def effect_of(text):
    name, _, operands = text.partition("\t")
    args = re.findall(r"(?:\{.*?\}|\[.*?\]|[^, ]| (?=[#x]))+",
                      operands.replace(", ", ","))
    args = [arg.replace(",", ", ") for arg in args]
    effect = Effect()

    if args and not READERS.match(name):
        effect.writes.add(gpr(args[0]))
    places = [nth for nth, arg in enumerate(args) if arg.startswith("[")]
    if places:
        memory(name, args, places[0], effect)
    elif name in ("mov", "movz") and re.fullmatch(r"[wx]\w+,#\d+",
                                                  ",".join(args)):
        effect.facts.add(("add", gpr(args[0]), ZERO, number(args[1])))
    elif effect.writes - {None}:
        arithmetic(name, args, effect)
    branch(name, args, effect)
    system(name, args, effect)
    return effect
