/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* capsym-worker, which the library starts. The command is its own worker. */
#include "cli/capsym-worker-tasks-private.h"

int
main (int argc, char **argv)
{
  capsym_worker_serve (argc, argv, capsym_worker_tasks);
}
