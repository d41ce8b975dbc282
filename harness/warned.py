# SPDX-License-Identifier: GPL-2.0
"""The warnings of a kernel's build, kept from one make to the next.

make prints a warning only when it builds the file that causes it. So each
warning is filed under the step that printed it, such as "CC mm/slub.o", and
is kept until that step runs again.
"""

import contextlib
import json
import re
from pathlib import Path

from .process import read_log

STEP = re.compile(r"  ([A-Z][A-Z0-9_]*)(?: \[M\])? +(\S+)")
WARNING = re.compile(r"\bwarning\b", re.I)


class Warnings:
    """Those of the build in `folder`, where make writes to `log`."""

    def __init__(self, folder: Path, log: Path) -> None:
        self.folder, self.log = folder, log
        self.store = log.with_name("warnings.json")

    def _load(self) -> tuple[str, dict[str, list[str]]]:
        """The inputs of the last make, and the warnings of each step."""
        inputs, earlier = "", {}
        if self.store.exists():
            inputs, earlier = json.loads(self.store.read_text())

        latest: dict[str, list[str]] = {}
        if self.log.exists():
            lines = latest[""] = []
            for line in read_log(self.log).splitlines():
                if step := STEP.fullmatch(line):
                    lines = latest.setdefault(" ".join(step.groups()), [])
                elif WARNING.search(line):
                    lines.append(line)
        return inputs, {step: lines for step, lines
                        in {**earlier, **latest}.items() if lines}

    def _save(self, inputs: str, steps: dict[str, list[str]]) -> None:
        draft = self.store.with_suffix(".partial")
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps([inputs, steps], indent=1))
        draft.rename(self.store)

    def lines(self) -> list[str]:
        return [line for lines in self._load()[1].values() for line in lines]

    def _remove_outputs(self, steps: list[str]) -> None:
        # make does not keep the output of the last links apart, as it does for
        # other steps. Any of them may have printed a warning, so all go.
        names = ["vmlinux", *(step.partition(" ")[2] for step in steps)]
        with contextlib.suppress(FileNotFoundError):
            names += re.sub(r"\.o$", ".ko", (self.folder / "modules.order")
                            .read_text(), flags=re.M).split()
        for name in names:
            file = self.folder / name
            if (file.is_file()
                    and file.resolve().is_relative_to(self.folder.resolve())):
                file.unlink()

    def before_make(self, inputs: str) -> None:
        """Keep what is in the log, even if the last make was cut short.

        `inputs` stands for the source and the configuration. If they have
        changed, a file that warned may be no part of the build any more, and
        its step would never run again. So such files are removed, and those
        that make still needs warn again.
        """
        old_inputs, steps = self._load()
        if steps and inputs != old_inputs:
            self._remove_outputs(list(steps))
            steps = {}
        self._save(inputs, steps)
        self.log.unlink(missing_ok=True)

    def after_make(self) -> None:
        self._save(*self._load())
