# SPDX-License-Identifier: GPL-2.0
"""libFuzzer on the core and on cficheck, from seeds that the tests make."""

import re
import shutil

import pytest

from . import test_cficheck
from .. import kernel as kernels, qemu, targets, tree
from ..process import output, step

SECONDS = 3600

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


@pytest.mark.parametrize("name, make_seeds, max_len", [
    ("core", core_seeds, 1024), ("cficheck", cficheck_seeds, 32768)],
    ids=["core", "cficheck"])
def test_for_an_hour(linux, host_programs, name, make_seeds, max_len, capsys):
    output(["make", f"O={host_programs}", "CLANG=clang-19", "fuzzers"],
           linux / "tools/testing/unwind")
    # The corpus is kept, and so is a copy of the program that found a fault.
    folder = tree.workspace() / f"fuzz-{name}"
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    shutil.copy(host_programs / f"fuzz-{name}", folder)
    make_seeds(host_programs, folder / "corpus")

    log = step(f"Fuzzing {name}",
               [f"./fuzz-{name}", f"-max_total_time={SECONDS}", "-timeout=20",
                f"-max_len={max_len}", "-close_fd_mask=3", "corpus"],
               folder / "log", folder)
    with capsys.disabled():
        print("", *re.findall(r"^#\d+\s+DONE.*", log, re.M))
    assert int(re.search(r"^Done (\d+) runs", log, re.M)[1]) > 100_000
