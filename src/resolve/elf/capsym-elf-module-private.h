/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Naming a module from its ELF files, which a worker process parses. */
#pragma once

#include "files/capsym-module-files-private.h"
#include "resolve/capsym-resolver-private.h"

/* Names the module of @request from @files, or records why there are none. Module offsets are file
 * offsets. */
void capsym_elf_name_module (const CapsymResolveRequest *request, CapsymModuleFiles *files);

/* The same for a kernel image, where a module offset is an address of the file plus @load_bias. */
void capsym_elf_name_image (const CapsymResolveRequest *request, const CapsymModuleFiles *files,
                            guint64 load_bias);
