# SPDX-License-Identifier: GPL-2.0
"""git, with the settings that would change a patch or its format pinned."""

import contextlib
import functools
import os
from pathlib import Path

from .process import Failure, output
from .settings import CHECKOUT

ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
NOBODY = {"NAME": "stack-unwind", "EMAIL": "stack-unwind@localhost"}


@functools.cache
def identity() -> dict[str, str]:
    """The user's git identity, or one that plainly is nobody's."""
    who = dict(NOBODY)
    for key in who:
        with contextlib.suppress(Failure):
            who[key] = output(["git", "config", f"user.{key}"],
                              CHECKOUT).strip()
    names = {f"GIT_{role}_{key}": value for key, value in who.items()
             for role in ("AUTHOR", "COMMITTER")}
    return {name: os.environ.get(name, who) for name, who in names.items()}


def git(repo: Path, *args: str | Path, stdin: str = "",
        index: Path | None = None) -> str:
    """Run git in a repository of our own making."""
    env = {**ISOLATED, **identity()}
    if index:
        env["GIT_INDEX_FILE"] = str(index)
    return output(["git", *args], repo, env, stdin).removesuffix("\n")


def git_path(tree: Path, name: str) -> Path:
    """Where the user's repository keeps `name`."""
    return tree / output(["git", "rev-parse", "--git-path", name],
                         tree).removesuffix("\n")


def check_clean(tree: Path) -> None:
    """Refuse a repository of the user's with work that is not committed."""
    status = output(["git", "--no-optional-locks", "status", "--porcelain",
                     "--untracked-files=no"], tree)
    if status:
        raise Failure(f"{tree} is dirty; commit or stash these first:\n"
                      + "\n".join(status.splitlines()[:20]))
    for state in ("rebase-apply", "rebase-merge", "MERGE_HEAD"):
        if git_path(tree, state).exists():
            raise Failure(f"{tree} is dirty: a git am, rebase or merge is "
                          "under way")
