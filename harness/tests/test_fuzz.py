# SPDX-License-Identifier: GPL-2.0
"""libFuzzer on the core, cficheck and user stacks, from seeds of the tests."""

import re
import shutil
from functools import partial
from pathlib import Path

import pytest

from . import test_cficheck
from .. import elf, kernel as kernels, qemu, targets, tree
from ..process import output, step
from ..user import programs

SECONDS = 3600
# The sizes of struct fuzz_header and of struct fuzz_process.
CORE_HEADER, USER_HEADER = 298, 107

pytestmark = [pytest.mark.slow, pytest.mark.alone]


def core_seeds(host_programs, folder):
    output([host_programs / "unwind-test"],
           env={"UNWIND_FUZZ_SEEDS": str(folder)})


def cficheck_seeds(_, folder):
    for name in *targets.TESTED, "mipsel":
        kernel = kernels.built(targets.TARGETS[name])
        files = [qemu.demo_module(kernel)]
        if kernel.target.arch in test_cficheck.BODIES:
            test_cficheck.assemble_bodies(kernel)
            files.append(kernel.dir / "external/assembly/leaves.o")
        for file in files:
            output([f"{kernel.target.cross}objcopy", "--strip-debug", file,
                    folder / f"{name}-{file.stem}"])


def user_elf_seeds(_, folder):
    for name in "x86_64", "arm64", "mipsel", "mips64el":
        programs.build(
            programs.compiler(targets.TARGETS[name]), folder / name,
            "library.c", "-shared", "-fPIC", "-s", "-Wl,-z,noseparate-code",
            "-Wl,-z,max-page-size=16,-z,norelro")


def user_cfi_seeds(host_programs, folder, header):
    """Each section that the host tests assemble, after the fuzzer's header."""
    core_seeds(host_programs, folder)
    for file in folder.glob("test-*"):
        section = file.read_bytes()[CORE_HEADER:]
        file.write_bytes(header + section)


def user_pdr_seeds(_, folder):
    """Pieces of real code. The fuzzer has to find the records that fit."""
    for name, is_r6 in ("mips64el", 0), ("mips64r6el", 1):
        library = Path(output([f"{targets.TARGETS[name].cross}gcc",
                               "-print-file-name=libc.so.6"]).strip())
        text = elf.sections(library)[".text"]
        code = library.read_bytes()[text.offset:][:text.size]
        for start in range(0, len(code), len(code) // 800 * 4):
            (folder / f"{name}-{start}").write_bytes(
                bytes([is_r6, *[0] * 16]) + code[start:start + 600])


# The program, what USTACK_FUZZ tells it, its seeds, and their largest size.
FUZZERS = {
    "core": ("core", "", core_seeds, 1024),
    "cficheck": ("cficheck", "", cficheck_seeds, 32768),
    "user-elf": ("user", "elf", user_elf_seeds, 8192),
    "user-eh_frame": ("user", "eh_frame",
                      partial(user_cfi_seeds, header=bytes(1)), 1024),
    "user-pdr": ("user", "pdr", user_pdr_seeds, 1024),
    "user-step": ("user", "step",
                  partial(user_cfi_seeds, header=bytes(USER_HEADER)), 512),
}


@pytest.mark.parametrize("name", FUZZERS)
def test_for_an_hour(linux, host_programs, name, capsys):
    program, part, make_seeds, max_len = FUZZERS[name]
    output(["make", f"O={host_programs}", "CLANG=clang-19", "fuzzers"],
           linux / "tools/testing/unwind")
    # The corpus is kept, and so is a copy of the program that found a fault.
    folder = tree.workspace() / f"fuzz-{name}"
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    shutil.copy(host_programs / f"fuzz-{program}", folder)
    make_seeds(host_programs, folder / "corpus")

    log = step(f"Fuzzing {name}",
               [f"./fuzz-{program}", f"-max_total_time={SECONDS}",
                "-timeout=20", f"-max_len={max_len}", "-close_fd_mask=3",
                "corpus"], folder / "log", folder, {"USTACK_FUZZ": part})
    with capsys.disabled():
        print("", *re.findall(r"^#\d+\s+DONE.*", log, re.M))
    assert int(re.search(r"^Done (\d+) runs", log, re.M)[1]) > 100_000
