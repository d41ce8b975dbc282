/* SPDX-License-Identifier: GPL-2.0 */
/* The model's function_graph has its hook near the end of the text. */
#define CONFIG_FUNCTION_GRAPH_TRACER
#define return_to_handler	0x10ff0UL
