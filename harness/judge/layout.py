# SPDX-License-Identifier: GPL-2.0
"""What is where in vmlinux's text, by its symbols. No CFI is read."""

import bisect
import functools
import re
from collections.abc import Iterator

from .. import elf
from ..kernel import Kernel
from ..process import output

# Each architecture has some of these.
SWITCH = "__switch_to_asm", "cpu_switch_to", "resume"
HOOKS = ("return_to_handler", "arch_rethook_trampoline",
         "__kretprobe_trampoline")
ESCAPES = "syscall_exit",     # from MIPS's sigreturn
SAFE_RETS = "srso_safe_ret", "srso_alias_safe_ret"
VECTORS = "idt_table", "vectors"
THUNK = re.compile(r"__x86_indirect_|__indirect_thunk_start|srso_"
                   r"|retbleed_\w*ret|\w*_return_thunk$|entry_untrain_ret")

# Assembly that is written in C files.
INLINE = re.compile(r"arch_rethook_trampoline$|__kretprobe_trampoline$|__SCT__"
                    r"|__sys_(fork|clone3?)$")


class Layout:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.symbols = elf.symbols(kernel.vmlinux)
        self.addresses = [address for address, _ in self.symbols]
        self.by_name = {name: address for address, name in self.symbols}

    def end_of(self, address: int) -> int:
        return self.addresses[bisect.bisect(self.addresses, address)]

    def name(self, address: int) -> str | None:
        if not self.by_name["_text"] <= address < self.by_name["_end"]:
            return None
        start, name = self.symbols[bisect.bisect(self.addresses, address) - 1]
        return f"{name}+{address - start:#x}"

    def _assembled(self) -> set[str]:
        """The symbols of the objects in vmlinux that come from a .S file."""
        folder = self.kernel.dir
        archives = [folder / "vmlinux.a", folder / "lib/lib.a",
                    *folder.glob("arch/*/lib/*.a")]
        objects = [name for archive in archives
                   for name in output(["ar", "t", archive], folder).split()]
        assembled = []
        for path in {folder / name for name in objects}:
            with path.with_name(f".{path.name}.cmd").open() as command:
                if re.search(r"\S\.S\b", command.readline()):
                    assembled.append(path)
        return set(re.findall(r"^\w+ [tTW] (\S+)$", output(["nm", *assembled]),
                              re.M))

    def _ranges(self) -> Iterator[tuple[str, int, int]]:
        at = self.by_name
        yield "vmlinux", min(at["_text"], at["_stext"]), at["_einittext"]
        yield "text", at["_text"], at["_etext"]
        yield "text", at["_sinittext"], at["_einittext"]

        assembled = self._assembled()
        for address, name in self.symbols:
            if at["_stext"] <= address < at["_etext"] and (
                    name in assembled or INLINE.match(name)):
                yield "assembly", address, self.end_of(address)

        for kind, names in (("switch", SWITCH), ("hook", HOOKS),
                            ("fork", ("copy_thread",)), ("vectors", VECTORS),
                            ("escape", ESCAPES)):
            yield from ((kind, at[name], at[name] + 1)
                        for name in names if name in at)

        if self.kernel.target.arch == "x86_64":
            yield "copied", at["ftrace_caller"], at["ftrace_regs_caller"]
            yield from (("safe-ret", at[name], at[name] + 6)
                        for name in SAFE_RETS if name in at)
            yield from (("thunk", address, self.end_of(address))
                        for address, name in self.symbols
                        if THUNK.match(name) and address < at["_etext"])

    @functools.cached_property
    def map(self) -> str:
        """As the plugin reads it."""
        return "".join(f"{kind} {start:x} {end:x}\n"
                       for kind, start, end in self._ranges())
