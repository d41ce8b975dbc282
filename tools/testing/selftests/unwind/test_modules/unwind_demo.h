/* SPDX-License-Identifier: GPL-2.0 */

/* Being global, it has a landing pad for IBT, which objtool should seal. */
void demo_leaf(int *pointer);

/* Some toolchains write such pointers into .eh_frame, so a loader must take them. */
extern const int demo_relative_pointer;

asm(".pushsection .rodata; .balign 4; demo_relative_pointer: .long __this_module - .; .popsection");
