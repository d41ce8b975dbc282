# SPDX-License-Identifier: GPL-2.0
"""The project as a newcomer gets it: elsewhere, and not as root."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from ..process import output
from ..settings import CHECKOUT, LINUX

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home():
    """With a cache of its own, which starts empty."""
    folder = Path(tempfile.mkdtemp())
    yield folder
    shutil.rmtree(folder)


def make(home, folder, *args):
    who = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        who = {"user": nobody.pw_uid, "group": nobody.pw_gid,
               "extra_groups": []}
        output(["chown", "-R", "nobody", home])
    return subprocess.Popen(
        ["make", *args], cwd=folder, text=True, start_new_session=True,
        env={"PATH": "/usr/bin:/bin", "HOME": home, "LINUX": LINUX or ""},
        # A shell starts its background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **who)


def check_run(home, folder):
    child = make(home, folder, "run")
    said = child.communicate()[0]
    assert child.returncode == 0, said
    assert "bytes resident" in said and "demo_leaf+0x" in said
    assert "unwind: unreliable" not in said


def clone(folder):
    output(["git", "clone", CHECKOUT.as_uri(), folder])
    return folder


def test_a_clone_and_an_interrupted_build(home):
    folder = clone(home / "my clone")
    child = make(home, folder, "run")
    while not (built := list(home.glob(".cache/*/*/*/kernel/fork.o"))):
        assert child.poll() is None, child.stdout.read()
        time.sleep(1)
    os.killpg(child.pid, signal.SIGINT)
    assert "interrupted" in child.communicate()[0]

    done = built[0].parent.parent / "init/main.o"
    when = done.stat().st_mtime
    check_run(home, folder)
    assert done.stat().st_mtime == when


def test_the_archive(home, tmp_path):
    archive = output(["make", "-s", "dist"], clone(tmp_path / "clone")).strip()
    folder = home / "my archive"
    folder.mkdir()
    output(["tar", "-xf", archive, "--strip-components=1"], folder)
    check_run(home, folder)
