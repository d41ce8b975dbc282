# SPDX-License-Identifier: GPL-2.0
"""install.sh, on a machine that has nothing but the programs we give it."""

import shutil
import subprocess

import pytest

from ..settings import HARNESS


@pytest.fixture
def machine(tmp_path):
    def install(programs, **variables):
        (tmp_path / "env").symlink_to(shutil.which("env"))
        for name, body in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        return subprocess.run(["/bin/sh", HARNESS / "install.sh", "run"],
                              env={"PATH": str(tmp_path), **variables},
                              capture_output=True, text=True)
    return install


def test_says_so_and_then_installs_through_sudo(machine):
    done = machine({"id": "echo 1000", "apt-get": 'echo "apt-get $*"',
                    "sudo": 'printf "sudo "; exec "$@"'}, TARGET="mips64el")
    said, update, install = done.stdout.splitlines()
    assert said.startswith("Installing with sudo apt-get: ")
    assert update.startswith("sudo apt-get update")
    assert install.startswith("sudo apt-get install")
    assert {"bison", "qemu-system-mips",
            "gcc-mips64el-linux-gnuabi64"} < set(install.split())
    assert "qemu-system-x86" not in install


def test_without_apt_lists_the_packages(machine):
    done = machine({"id": "echo 0"})
    assert done.returncode == 1
    assert " bison " in done.stderr and "no apt-get here" in done.stderr
