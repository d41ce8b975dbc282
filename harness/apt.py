# SPDX-License-Identifier: GPL-2.0
"""apt, with a state of its own in which nothing is installed."""

from pathlib import Path

from .process import Failure, output, step


def _sources(suite: str = "") -> set[str]:
    """The Debian archives that this machine uses, or another suite there."""
    lines = output(["apt-get", "indextargets", "--format",
                    f"$(RELEASE) deb $(REPO_URI) {suite or '$(RELEASE)'} main",
                    "Origin: Debian", "Created-By: Packages"]).splitlines()
    # Another suite is beside the release itself, not beside its updates.
    lines = [line for release, line in (row.split(" ", 1) for row in lines)
             if not (suite and "-" in release)]
    if not lines:
        raise Failure("apt knows no Debian archive to download from: run "
                      "apt-get update")
    return set(lines)


def download(arch: str, packages: tuple[str, ...], folder: Path,
             suite: str = "") -> None:
    """Put the packages, and all that they need, into folder/archives."""
    _run(arch, folder, _sources(suite), "install", "--download-only",
         "--no-install-recommends", *packages)


def backport(package: str, folder: Path,
             suite: str = "$(CODENAME)-backports") -> Path:
    """Download one package that is the same on all architectures."""
    _run("amd64", folder, _sources(suite), "download", package)
    return max(folder.glob(f"{package}_*.deb"),
               key=lambda file: file.stat().st_mtime)


def upstream_source(package: str, folder: Path) -> Path:
    """Download the tarball that one of Debian's packages is built from."""
    _run("amd64", folder,
         {line.replace("deb", "deb-src", 1)
          for line in _sources("$(CODENAME)")},
         "source", "--download-only", package)
    return max(folder.glob(f"{package}_*.orig.tar.gz"))


def _run(arch: str, folder: Path, sources: set[str], *args: str) -> None:
    for name in "lists/partial", "archives/partial":
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "sources.list").write_text("\n".join(sources) + "\n")
    (folder / "status").touch()

    options = {"Dir::State": folder, "Dir::State::status": folder / "status",
               "Dir::Cache": folder, "Dir::Etc::sourceparts": "-",
               "Dir::Etc::sourcelist": folder / "sources.list",
               "APT::Architecture": arch, "APT::Architectures::": arch,
               "Acquire::Languages": "none", "Debug::NoLocking": "true"}
    apt = ["apt-get", "-qy", *(f"-o{key}={value}"
                               for key, value in options.items())]
    step(f"Reading Debian's lists ({arch})", [*apt, "update"], folder / "log")
    output([*apt, "autoclean"])
    step(f"Downloading packages ({arch})", [*apt, *args], folder / "log",
         folder)
