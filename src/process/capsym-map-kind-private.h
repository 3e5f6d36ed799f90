/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the kernel's name for a mapping says about it. */
#pragma once

#include "base/capsym-private.h"
#include "capture/capsym-map.h"

#define CAPSYM_STACK_PATH "[stack]"
#define CAPSYM_MAX_STACK_GUARD_SIZE 65536

typedef enum
{
  CAPSYM_MAP_FILE,
  CAPSYM_MAP_MEMFD, /* an ELF file, or a JIT's code */
  CAPSYM_MAP_ANONYMOUS,
  CAPSYM_MAP_VDSO,
  CAPSYM_MAP_JITDUMP, /* no code: mapping it is how a JIT announces the file */
  CAPSYM_MAP_SPECIAL, /* [vsyscall], [uprobes] and the like */
} CapsymMapKind;

CapsymMapKind capsym_map_get_kind (const CapsymMap *map);

/* The path without the kernel's " (deleted)". */
char *capsym_map_dup_path (const CapsymMap *map);

static inline gboolean
capsym_map_kind_may_hold_jit_code (CapsymMapKind kind)
{
  return kind == CAPSYM_MAP_ANONYMOUS || kind == CAPSYM_MAP_MEMFD;
}

static inline gboolean
capsym_map_kind_has_file (CapsymMapKind kind)
{
  return kind == CAPSYM_MAP_FILE || kind == CAPSYM_MAP_MEMFD;
}
