# SPDX-License-Identifier: GPL-2.0
"""From a profile, trace or log to a flame graph, with stackfold."""

import html
from collections.abc import Sequence
from pathlib import Path

from . import shared
from .process import Failure, output
from .settings import CHECKOUT

SOURCE = CHECKOUT / "tools/unwind/stackfold"
RENDERER = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")


def build(out_dir: Path) -> Path:
    """Build stackfold, if it is out of date, and return the program."""
    out_dir = out_dir.resolve()
    out_dir.mkdir(parents=True, exist_ok=True)
    # make cannot name a target with a space in its path.
    with shared.locked(out_dir):
        output(["make", "-f", SOURCE / "Makefile", "O=."], out_dir)
    return out_dir / "stackfold"


def draw(text_file: Path, out_dir: Path, title: str, unit: str = "samples",
         options: Sequence[str] = ()) -> tuple[Path, Path]:
    """Return the folded stacks and the SVG, both named after `text_file`.

    `out_dir` also gets stackfold itself, and palette.map. `options` are for
    stackfold.
    """
    if not RENDERER.exists():
        raise Failure(f"no {RENDERER}: install libdevel-nytprof-perl")
    folded = out_dir / f"{text_file.stem}.folded"
    picture = folded.with_suffix(".svg")
    stacks = output([build(out_dir), f"--palette-map={out_dir}/palette.map",
                     *options, "--", text_file])
    folded.write_text(stacks, encoding="utf-8")
    # Without -CSDA, a label may be cut in the middle of a character.
    svg = output(["perl", "-CSDA", RENDERER, "--cp", f"--countname={unit}",
                  f"--title={html.escape(title)}"], out_dir, stdin=stacks)
    picture.write_text(svg, encoding="utf-8")
    return folded, picture
