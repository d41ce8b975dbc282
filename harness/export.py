# SPDX-License-Identifier: GPL-2.0
"""The series leaves the repository: as mail or as an archive."""

from pathlib import Path

from . import commits, patchset
from .git import NOBODY, check_clean, git, identity
from .process import Failure, output
from .settings import CHECKOUT


def _format(repo: Path, head: str, out: Path, *flags: str) -> list[Path]:
    names = git(repo, "format-patch", "--no-signature", "-o", out, *flags,
                f"{commits.BASE}..{head}")
    return [Path(name) for name in names.splitlines()]


def series(repo: Path, out: Path, sign_off: bool = False) -> list[Path]:
    """Write the cover letter and the patches into `out`."""
    if sign_off and any(identity()[f"GIT_COMMITTER_{key}"] in (nobody, "")
                        for key, nobody in NOBODY.items()):
        raise Failure("there is nobody to sign off: set user.name and "
                      "user.email with git config")
    if out.exists() and not out.is_dir():
        raise Failure(f"{out} is not a directory")
    if any(out.glob("*.patch")):
        raise Failure(f"{out} already holds patches: name an empty directory")
    subject, _, body = patchset.cover_letter(CHECKOUT).partition("\n\n")
    files = _format(repo, commits.create(repo, CHECKOUT), out,
                    "--cover-letter", *(["--signoff"] if sign_off else []))
    text = files[0].read_text().replace("*** SUBJECT HERE ***", subject)
    files[0].write_text(text.replace("*** BLURB HERE ***", body.rstrip()))
    return files


def release(out: Path) -> Path:
    """Write an archive of the checkout's last commit into `out`."""
    if not (CHECKOUT / ".git").exists():
        raise Failure(f"{CHECKOUT} is not a git checkout")
    check_clean(CHECKOUT)
    version = output(["git", "describe", "--tags", "--always"], CHECKOUT)
    name = "stack-unwind-" + version.strip().replace("/", "-")
    archive = out / f"{name}.tar.gz"
    out.mkdir(parents=True, exist_ok=True)
    output(["git", "archive", f"--prefix={name}/", "-o", archive, "HEAD"],
           CHECKOUT)
    return archive
