# SPDX-License-Identifier: GPL-2.0
"""Configuring and building kernels, and modules against them."""

import hashlib
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from . import bases, shared, tree, trixie
from .process import Failure, step
from .settings import CACHE, CHECKOUT, HARNESS, JOBS
from .targets import Target
from .warned import Warnings

# The fragments in configs/ that make each kind of kernel.
VARIANTS = {
    "unwind": ("unwind", "users", "histograms", "faults", "livepatch", "bpf",
               "btf", "dumps", "io-ports", "user-stacks", "fprobe"),
    "debug": ("unwind", "users", "faults", "lockdep", "kasan", "lies", "bpf",
              "btf", "user-stacks", "hostile"),
    "proof": ("unwind", "users", "livepatch", "bpf", "user-stacks"),
    "defconfig": ("unwind", "defconfig"),
    "stock": ("users", "histograms", "faults"),
    "option": ("users", "histograms", "faults", "option"),
    "user-option": ("users", "histograms", "faults", "option", "user-option"),
    "no-padding": ("unwind", "users", "livepatch", "bpf", "no-padding"),
    "frame-pointer": ("unwind", "frame-pointer"),
    "assembly": ("unwind", "assembly"),
    "signed": ("unwind", "signed"),
    "no-sym32": ("unwind",),
    "no-kallsyms": ("no-kallsyms",),
    "clang": ("unwind",),
    "hardened": ("unwind", "users", "bpf", "hardened", "dynamic-scs",
                 "user-stacks"),
}
VARIANTS["gcc-14"] = VARIANTS["unwind"]

# The fragments that an architecture lacks.
LACKS: dict[str, set[str]] = {
    "x86_64": {"dynamic-scs", "io-ports"},
    "arm64": set(),
    "mips": {"histograms", "kasan", "btf", "dumps", "io-ports", "fprobe"},
}
# Only there do fprobes run on function_graph, and on arm64 at all.
MAINLINE_ONLY = {"fprobe"}

DEMO_MODULE = CHECKOUT / "tools/testing/selftests/unwind/test_modules"

CLANG = "LLVM=-19", "CC=ccache clang-19"
# -g1 has no types. These files have all that BPF and dump readers need.
TYPED = """
    arch/x86/kernel/cpu/common.o arch/x86/kernel/process.o fs/namespace.o
    fs/read_write.o init/init_task.o init/version% kernel/bpf/arena.o
    kernel/bpf/bpf_struct_ops.o kernel/bpf/btf.o kernel/bpf/helpers.o
    kernel/bpf/verifier.o kernel/fork.o
    kernel/irq/irqdesc.o kernel/module/main.o kernel/module/sysfs.o
    kernel/pid.o kernel/printk/printk.o kernel/sched/core.o
    kernel/trace/bpf_trace.o lib/maple_tree.o mm/page_alloc.o mm/slub.o
    mm/sparse.o mm/vmalloc.o net/bpf/%""".replace("\n", "")
TYPES = f"CFLAGS_KERNEL=$(if $(filter {TYPED},$@),-g2)",

VARIANT_ARGS = {
    # With -g1, the compiler would write CFI for the stock kernel too.
    "stock": ("KCFLAGS=", "KAFLAGS="),
    "option": ("KCFLAGS=", "KAFLAGS="),
    "user-option": ("KCFLAGS=", "KAFLAGS="),
    "no-sym32": ("KBUILD_SYM32=no",),
    "clang": CLANG,
    "hardened": (*CLANG, "KCFLAGS=", "KAFLAGS="),
    "unwind": TYPES,
    "debug": TYPES,
    "gcc-14": (*TYPES, f"CC=ccache {trixie.ARM64_GCC}"),
}

BUILD_ENV = {
    "CCACHE_DIR": str(CACHE / "ccache"),
    # Lets one target's variants share objects.
    "CCACHE_NOHASHDIR": "1",
    # Constant, so that a build with nothing to do does not link again.
    "KBUILD_BUILD_TIMESTAMP": "1970-01-01",
    "KBUILD_BUILD_VERSION": "1",
    "LOCALVERSION": "",
    # Line numbers for decode_stacktrace.sh, at less cost than DEBUG_INFO.
    "KCFLAGS": "-g1",
    "KAFLAGS": "-g",
}


def copy_if_changed(source: Path, dest: Path) -> None:
    if not dest.exists() or dest.read_bytes() != source.read_bytes():
        dest.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, dest)


def _options(text: str) -> dict[str, str]:
    return dict(re.findall(r"^(CONFIG_\w+)=(.*)$", text, re.M))


def fragments(*names: str) -> str:
    return "".join((HARNESS / "configs" / f"{name}.config").read_text()
                   for name in names)


@dataclass(frozen=True)
class Kernel:
    target: Target
    variant: str
    source: Path | None = None      # in place of the work tree

    @property
    def name(self) -> str:
        return f"{self.target.name}-{self.variant}"

    @property
    def dir(self) -> Path:
        return tree.workspace() / self.name

    @property
    def vmlinux(self) -> Path:
        return self.dir / "vmlinux"

    @property
    def cficheck(self) -> Path:
        return self.dir / "tools/unwind/cficheck/cficheck"

    @property
    def options(self) -> dict[str, str]:
        return _options((self.dir / ".config").read_text())

    @property
    def _warned(self) -> Warnings:
        return Warnings(self.dir, self.dir / "logs/build.log")

    @property
    def warnings(self) -> list[str]:
        """Those that a build from nothing would print."""
        return self._warned.lines()

    def log(self, what: str) -> Path:
        return shared.own(self.dir / "logs" / f"{what}.log")

    def _make(self, title: str, log: Path, *args: str) -> str:
        source = self.source or tree.synced()
        external = [arg for arg in args if arg.startswith("M=")]
        with shared.locked((self.dir, external)):
            return step(f"{title} ({self.name})",
                        ["make", f"-j{JOBS}", f"O={self.dir}",
                         f"ARCH={self.target.arch}",
                         f"CROSS_COMPILE={self.target.cross}",
                         f"CC=ccache {self.target.cross}gcc",
                         *self.target.make_args,
                         *VARIANT_ARGS.get(self.variant, ()), *args],
                        log, source, BUILD_ENV)

    def make(self, title: str, log: str, *args: str) -> str:
        return self._make(title, self.log(log), *args)

    def build(self, *goals: str) -> None:
        """Make `goals`, and bring `warnings` up to date."""
        inputs = repr((tree.state(self.source or tree.synced()), self.options))
        self._warned.before_make(hashlib.sha256(inputs.encode()).hexdigest())
        # Each step's output then follows the line that names the step.
        self._make("Building", self._warned.log, "--output-sync=target",
                   *goals)
        self._warned.after_make()

    def set_config(self, text: str, goal: str = "olddefconfig",
                   *args: str) -> None:
        """Take the options in `text`, and the others as `goal` sets them."""
        self.dir.mkdir(exist_ok=True)
        for name in ".config", "wanted.config":
            (self.dir / name).write_text(text)
        self.make("Configuring", "config", goal,
                  "KCONFIG_ALLCONFIG=wanted.config", *args)

    def configure(self) -> None:
        names = [name for name in VARIANTS[self.variant]
                 if name not in LACKS[self.target.arch] and
                 (name not in MAINLINE_ONLY or tree.base() == bases.MAINLINE)]
        if "defconfig" in names:
            self.require(fragments(*names), self.target.defconfig)
        else:
            self.require(fragments("common", *self.target.configs, *names))

    def require(self, options: str, defconfig: str = "") -> None:
        """Configure with `options`, on top of any `defconfig`, or fail."""
        base = ""
        if defconfig:
            self.set_config("", defconfig)
            base = (self.dir / ".config").read_text()

        # With an empty value, a line takes back an earlier one.
        wanted = {key: value for key, value in _options(options).items()
                  if value}
        self.set_config(base + "".join(f"{key}={value}\n"
                                       for key, value in wanted.items()))
        got = self.options
        lost = [f"{key}={value}" for key, value in wanted.items()
                if got.get(key, "n") != value]
        if lost:
            raise Failure(f"Kconfig refused {', '.join(lost)} for {self.name}")

    def build_modules(self, name: str, *args: str,
                      sources: Path = DEMO_MODULE) -> Path:
        """Build `sources` out of tree, into a folder called `name`."""
        folder = self.dir / "external" / name
        with shared.locked(folder):
            for source in sources.iterdir():
                copy_if_changed(source, folder / source.name)
            self.make("Building modules", name, f"M={folder}", *args,
                      "modules")
        return folder


@shared.once
def _build(kernel: Kernel) -> None:
    kernel.configure()
    # A defconfig's own modules would take hours.
    modules = "modules_prepare" if kernel.variant == "defconfig" else "modules"
    kernel.build(Path(kernel.target.image).name, modules)


def built(target: Target, variant: str = "unwind") -> Kernel:
    """An up-to-date kernel. A build that failed is not tried twice."""
    kernel = Kernel(target, variant)
    # A test may change how a target boots. That is still the same build.
    _build(Kernel(replace(target, cmdline=""), variant))
    return kernel
