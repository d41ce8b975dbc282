# SPDX-License-Identifier: GPL-2.0
"""What the plugin wrote, with symbols in place of addresses."""

import itertools
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .layout import Layout
from ..process import Failure

REAL = "from-regs", "for-livepatch", "saved", "blocked"
FORGED = "missing", "added", "doubled"
# What a sample's stack may have in it.
FEATURES = "generated", "detour", "thunk", "aside", "tracer"


@dataclass(frozen=True)
class Comparison:
    """Two stacks, from the innermost frame."""
    kind: str
    trace: tuple[str, ...]
    truth: tuple[str, ...]

    def __str__(self) -> str:
        rows = [(f"The trace ({self.kind})", "The true stack"),
                *reversed(list(itertools.zip_longest(
                    self.trace[::-1], self.truth[::-1], fillvalue="")))]
        return "".join(f"{'*' if i and one != other else ' '} {one:48} "
                       f"{other}\n" for i, (one, other) in enumerate(rows))


class Record:
    def __init__(self, file: Path, layout: Layout) -> None:
        self.counts: Counter[str] = Counter()
        self.wrong: Counter[Comparison] = Counter()     # yet called reliable
        self.passed: Counter[Comparison] = Counter()    # though forged
        # Verdict and function, for samples that came by chance.
        self.unreliable: Counter[tuple[str, str]] = Counter()
        # Verdict and place, for any sample that was taken in, or is put down
        # to, code with one of the FEATURES.
        self.inexact: Counter[tuple[str, str]] = Counter()
        # Verdict and place, for tasks that were not on a CPU.
        self.blocked: Counter[tuple[str, str]] = Counter()
        # Returns that the judge could not account for.
        self.lost: Counter[str] = Counter()
        # Instructions that are aimed at, and ran while an interrupt could be
        # taken. Generated ones that were judged are only counted.
        self.judged: list[str] = []
        self.unjudged: list[str] = []

        self._layout = layout
        self._loaded: dict[range, str] = {}
        lines = file.read_text().splitlines()
        if lines[-1:] != ["end"]:
            raise Failure(f"the judge did not finish {file}")
        for line in lines[:-1]:
            self._take(*line.split())

    def _name(self, text: str) -> str:
        address = int(text, 16)
        for span, name in reversed(self._loaded.items()):
            if address in span:
                return f"{name}+{address - span.start:#x}"
        return self._layout.name(address) or hex(address)

    def _take(self, what: str, *words: str) -> None:
        if what == "count":
            self.counts[words[0]] = int(words[1])
        elif what == "symbol":
            span = range(int(words[0], 16), int(words[1], 16))
            # A module's symbols are kept until others take their place, as a
            # trace may be found wrong only after it has gone.
            self._loaded.pop(span, None)
            self._loaded[span] = words[2]
        elif what in ("wrong", "passed"):
            cut = words.index("/")
            getattr(self, what)[Comparison(
                words[0], tuple(map(self._name, words[1:cut])),
                tuple(map(self._name, words[cut + 1:])))] += 1
        elif what == "unreliable":
            verdict, blamed, how, kind = words
            place = self._name(blamed)
            if how == "chance":
                self.unreliable[verdict, place.partition("+")[0]] += 1
            # Another CPU may be switching to the task.
            if how == "blocked" and verdict != "running":
                self.blocked[verdict, place] += 1
            if kind == "special":
                self.inexact[verdict, place] += 1
        elif what == "lost":
            self.lost[" in place of ".join(map(self._name, words))] += 1
        else:
            getattr(self, what).append(self._name(words[0]))

    @property
    def reliable_share(self) -> float:
        """Of the samples that came by chance."""
        return self.counts["chance-reliable"] / self.counts["chance"]

    def caught_share(self, kind: str) -> float:
        caught = self.counts[f"{kind}-wrong"]
        return caught / (caught + self.counts[f"{kind}-right"])

    def mistakes(self) -> str:
        return "".join(f"\n{count} times:\n{comparison}" for comparison, count
                       in self.wrong.most_common(10))

    def __str__(self) -> str:
        count = self.counts
        lines = [
            f"{count['samples']} samples at {count['places']} places, "
            f"{count['nmis']} from NMIs and {count['aimed']} aimed; "
            f"{sum(count[f'{kind}-right'] for kind in REAL)} traces were "
            f"reliable and right, {self.wrong.total()} reliable but wrong",
            f"{self.reliable_share:.4%} of the {count['chance']} that came "
            "by chance were reliable. The rest:",
            *(f"{times:8} {verdict:12} {function}" for (verdict, function),
              times in self.unreliable.most_common()),
            "Reliable, by what is on the stack: " + ", ".join(
                f"{count[f'{name}-reliable']} of {count[name]} {name}"
                for name in FEATURES),
            "Forgeries caught: " + ", ".join(
                f"{count[f'{kind}-wrong']} of "
                f"{count[f'{kind}-wrong'] + count[f'{kind}-right']} {kind}"
                for kind in FORGED),
            f"Instructions aimed at: {len(self.judged)} judged in vmlinux "
            f"and {count['generated-places']} in generated code, "
            f"{len(self.unjudged)} that could have been but were not",
            *(f"    {name}" for name in self.unjudged)]
        return "\n".join(lines)
