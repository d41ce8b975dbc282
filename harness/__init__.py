# SPDX-License-Identifier: GPL-2.0
"""Builds, boots, tests and exports the series. Not part of the series."""
