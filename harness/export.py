# SPDX-License-Identifier: GPL-2.0
"""The series leaves the repository: as mail or as an archive."""

import re
from pathlib import Path

from . import commits, patchset
from .git import NOBODY, check_clean, git, identity
from .process import Failure, output
from .settings import CHECKOUT

# git am stops at a mail that has no patch, unless it is from this author. The
# whole series is for applying. The parts are for sending, and have the sender.
SKIPPED_BY_AM = "Mail System Internal Data"


def _format(repo: Path, head: str, count: int, letter: str, out: Path,
            flags: list[str]) -> list[Path]:
    """Write `letter` and the last `count` commits of `head` into `out`."""
    files = [Path(name) for name in git(
        repo, "format-patch", "--no-signature", "--cover-letter", "-o", out,
        *flags, f"{head}~{count}..{head}").splitlines()]
    subject, _, body = letter.partition("\n\n")
    text = files[0].read_text().replace("*** SUBJECT HERE ***", subject)
    files[0].write_text(text.replace("*** BLURB HERE ***", body.rstrip()))
    return files


def series(repo: Path, out: Path, sign_off: bool = False) -> list[Path]:
    """Write the whole series into `out`, and each part into a folder there.

    Return the files of the whole: its cover letter, and then the patches.
    """
    if sign_off and any(identity()[f"GIT_COMMITTER_{key}"] in (nobody, "")
                        for key, nobody in NOBODY.items()):
        raise Failure("there is nobody to sign off: set user.name and "
                      "user.email with git config")
    if out.exists() and not out.is_dir():
        raise Failure(f"{out} is not a directory")
    parts = patchset.parts(CHECKOUT)
    for folder in out, *(out / part for part in parts):
        if folder.exists() and (not folder.is_dir()
                                or any(folder.glob("*.patch"))):
            raise Failure(f"{folder} already holds patches, or is a file: "
                          "name an empty directory")

    patches = commits.stored(repo, CHECKOUT)
    flags = ["--signoff"] if sign_off else []
    whole = commits.create(repo, CHECKOUT)
    heads = {part: commits.create(repo, CHECKOUT, [*needs, part])
             for part, needs in parts.items()}

    for part, head in heads.items():
        _format(repo, head, sum(patch.part == part for patch in patches),
                patchset.cover_letter(CHECKOUT, part), out / part, flags)
    files = _format(repo, whole, len(patches), patchset.cover_letter(CHECKOUT),
                    out, flags)
    files[0].write_text(re.sub(r"^From: [^<]*", f"From: {SKIPPED_BY_AM} ",
                               files[0].read_text(), count=1, flags=re.M))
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
