/* SPDX-License-Identifier: GPL-2.0 */

/* None of these is exported. */
extern int target_secret;
int target_helper(void);
int target_other_helper(void);

int target_function(int how);
