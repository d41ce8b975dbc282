/* SPDX-License-Identifier: GPL-2.0 */
/* The model's return probes use rethook. */
