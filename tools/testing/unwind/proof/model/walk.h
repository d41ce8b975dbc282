/* SPDX-License-Identifier: GPL-2.0 */
/* What surrounds the steppers: the real hooks, and the contracts of the layers below. */
#ifndef _PROOF_MODEL_WALK_H
#define _PROOF_MODEL_WALK_H

#include "arch.h"

#include "../contracts/find_stack.h"
#include "../contracts/hooks.h"
#include "../contracts/stack_word.h"
#include "../contracts/text.h"

#endif /* _PROOF_MODEL_WALK_H */
