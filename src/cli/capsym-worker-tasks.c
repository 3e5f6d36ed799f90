/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-worker-tasks-private.h"

#include "files/capsym-split-paths-private.h"
#include "resolve/capsym-demangle-task-private.h"
#include "resolve/elf/capsym-elf-job-private.h"
#include "resolve/elf/capsym-variable-names-private.h"

const CapsymTask *const capsym_worker_tasks[]
    = { &capsym_demangle_task, &capsym_elf_task, &capsym_split_paths_task, &capsym_variables_task,
        NULL };
