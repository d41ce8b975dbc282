# SPDX-License-Identifier: GPL-2.0
"""What the tests of stackfold share. conftest.py makes this a plugin."""

import re
import subprocess

import pytest

from .. import flamegraph
from ..process import output

SANITIZE = "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
HEADER = "sh 1 2.0: 1 cycles:\n"


def each(name, cases):
    return pytest.mark.parametrize(name, cases.values(), ids=list(cases))


def perf_sample(*names):
    return HEADER + "".join(f"\t{0x10:16x} {name} (/bin/sh)\n"
                            for name in names)


def as_bytes(text):
    if isinstance(text, bytes):
        return text
    return text.encode(errors="surrogateescape")


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Runs a stackfold that was built with ASan and UBSan."""
    out = tmp_path_factory.mktemp("sanitized")
    output(["make", f"O={out}", f"CFLAGS={SANITIZE}"], flamegraph.SOURCE)

    def run(text, *args, stdout=subprocess.PIPE):
        done = subprocess.run([out / "stackfold", *args], input=as_bytes(text),
                              stdout=stdout, stderr=subprocess.PIPE,
                              timeout=60)
        assert not re.search(b"Sanitizer|runtime error", done.stderr), text
        return (done.returncode, (done.stdout or b"").decode(),
                done.stderr.decode(errors="replace"))
    return run


@pytest.fixture
def fold(run):
    def fold(text, *args):
        status, folded, errors = run(text, *args)
        assert status == 0, errors
        return folded
    return fold


@pytest.fixture
def refused(run):
    def refused(text, line, cause, *args):
        status, folded, errors = run(text, *args)
        assert (status, folded) == (1, "")
        assert errors.startswith(f"<stdin>:{line}: ") and cause in errors
    return refused
