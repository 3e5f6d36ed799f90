/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The variables of an ELF file at sampled addresses, which a worker process looks up. */
#pragma once

#include "files/capsym-module-files-private.h"
#include "resolve/capsym-resolver-private.h"

extern const CapsymTask capsym_variables_task;

/* Names those of the module's offsets, which count from @first_vaddr, that lie in a variable. If
 * the worker fails, it records that as the module's problem and returns FALSE. */
gboolean capsym_elf_name_variables (const CapsymResolveRequest *request,
                                    const CapsymModuleFiles *files, guint64 first_vaddr);
