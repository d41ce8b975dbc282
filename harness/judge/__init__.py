# SPDX-License-Identifier: GPL-2.0
"""A judge of traces that knows the true stack, from inside the emulator.

plugin/ is loaded into QEMU, and guest/ has the modules that take the samples
and make work. layout.py tells the plugin what is where in vmlinux, trial.py
boots a guest with both, and record.py reads what the plugin wrote.
"""
