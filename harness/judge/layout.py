# SPDX-License-Identifier: GPL-2.0
"""What is where in vmlinux's text, by its symbols. No CFI is read."""

import bisect
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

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
# For arm64's erratum 843419, ld or lld moves a load or store out of line, and
# adds a jump back. Which ones they move depends on where the code lands.
VENEER = re.compile(r"e843419@|__CortexA53843419_")
VENEER_SIZE = 8

# The objects that hold the C of function_graph and of probes.
TRACERS = re.compile(r"/(fgraph|ftrace(_regs)?|rethook|kprobes(/\w+)?)\.o$")
NOT_TRACERS = "kernel/trace/ftrace.o", "kprobes/opt_unwind.o"

# Assembly that is written in C files.
INLINE = re.compile(r"arch_rethook_trampoline$|__kretprobe_trampoline$|__SCT__"
                    r"|__sys_(fork|clone3?)$")


def _is_assembled(path: Path) -> bool:
    with path.with_name(f".{path.name}.cmd").open() as command:
        return bool(re.search(r"\S\.S\b", command.readline()))


def _is_tracer(path: Path) -> bool:
    return bool(TRACERS.search(str(path))
                and not str(path).endswith(NOT_TRACERS))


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

    @functools.cached_property
    def _objects(self) -> set[Path]:
        folder = self.kernel.dir
        archives = [folder / "vmlinux.a", folder / "lib/lib.a",
                    *folder.glob("arch/*/lib/*.a")]
        return {folder / name for archive in archives
                for name in output(["ar", "t", archive], folder).split()}

    def _code_of(self, objects: Iterable[Path]) -> Iterator[tuple[int, int]]:
        """The range of each symbol of `objects` that is not init text."""
        names = set(re.findall(r"^\w+ [tTW] (\S+)$", output(["nm", *objects]),
                               re.M))
        return self._named(names.__contains__)

    def _named(self, is_wanted: Callable[[str], object]
               ) -> Iterator[tuple[int, int]]:
        return ((address, self.end_of(address))
                for address, name in self.symbols if is_wanted(name)
                and self.by_name["_stext"] <= address < self.by_name["_etext"])

    def _ranges(self) -> Iterator[tuple[str, int, int]]:
        at = self.by_name
        yield "vmlinux", min(at["_text"], at["_stext"]), at["_einittext"]
        yield "text", at["_text"], at["_etext"]
        yield "text", at["_sinittext"], at["_einittext"]

        for kind, ranges in (
                ("assembly", self._code_of(filter(_is_assembled,
                                                  self._objects))),
                ("assembly", self._named(INLINE.match)),
                ("tracer", self._code_of(filter(_is_tracer, self._objects))),
                ("tracer", self._named(HOOKS.__contains__)),
                ("thunk", self._named(THUNK.match))):
            yield from ((kind, *pair) for pair in ranges)

        if self.kernel.target.arch == "mips":
            # .fixup has no symbol of its own, and follows the other text.
            yield "aside", at["__softirqentry_text_end"], at["_etext"]
        yield from (("aside", start, start + VENEER_SIZE)
                    for start, _ in self._named(VENEER.match))

        for kind, names in (("switch", SWITCH), ("hook", HOOKS),
                            ("fork", ("copy_thread",)), ("vectors", VECTORS),
                            ("escape", ESCAPES)):
            yield from ((kind, at[name], at[name] + 1)
                        for name in names if name in at)

        if self.kernel.target.arch == "x86_64":
            yield "copied", at["ftrace_caller"], at["ftrace_regs_caller"]
            yield from (("safe-ret", at[name], at[name] + 6)
                        for name in SAFE_RETS if name in at)

    @functools.cached_property
    def map(self) -> str:
        """As the plugin reads it."""
        return "".join(f"{kind} {start:x} {end:x}\n"
                       for kind, start, end in self._ranges())
