/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The `.dwo` files that a program's DWARF names, which a recording holds along with it. */
#pragma once

#include "base/worker/capsym-worker-pool-private.h"
#include "files/capsym-elf-private.h"

extern const CapsymTask capsym_split_paths_task;

/* The paths of all units of @elf. It reads little of a file that has none. */
GPtrArray *capsym_elf_list_split_paths (const CapsymElf *elf, CapsymWorkerPool *workers);
