/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finding the worker program, and starting it. */
#pragma once

#include "base/capsym-private.h"

#include <sys/types.h>

/* For a program that calls capsym_worker_serve() itself, and so needs no other file. */
void capsym_worker_use_own_program (void);

/* The command's own file; else $CAPSYM_WORKER; else the program that is installed with the library.
 */
const char *capsym_worker_get_program (void);

/* Returns 0 or an errno value. The worker has nothing of ours but the other ends of
 * @socket_fd and @lifeline_fd. The kernel kills it when the second is closed, as when we die. */
int capsym_worker_spawn (pid_t *pid, int *socket_fd, int *lifeline_fd);
