/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* perf's build-id cache, `~/.debug` or PERF_BUILDID_DIR, which is also what `perf archive` packs.
 */
#pragma once

#include "base/capsym-private.h"

/* Where the cache would have @build_id: a folder with `elf`, `vdso` or `kallsyms`, or in an old
 * cache the file itself. NULL if @build_id is not hexadecimal. Does no I/O. */
char *capsym_perf_cache_dup_entry (const char *build_id);
