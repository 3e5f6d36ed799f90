/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Confining a worker process. docs/limits.md says what it can still do. */
#pragma once

#include "base/capsym-private.h"

/* Gives up root and all capabilities, limits memory, and forbids all system calls but those of a
 * computation. Returns FALSE if a privilege is left. It cannot be undone. */
gboolean capsym_sandbox_enter (void);

/* For a library that insists on opening a file itself: until this is called with -1, the path
 * /proc/self/fd/@fd leads to @fd even in the sandbox. */
void capsym_sandbox_lend_fd (int fd);
