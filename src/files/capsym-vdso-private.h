/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The code that the running kernel maps into every process. */
#pragma once

#include "capture/capsym-map.h"
#include "files/capsym-file-private.h"

#define CAPSYM_VDSO_PATH "[vdso]"

/* Whether @map is of a 32-bit process while capsym is 64-bit, so that their vdsos differ. */
static inline gboolean
capsym_vdso_is_compat (const CapsymMap *map)
{
  return sizeof (gpointer) == 8 && map->end <= G_MAXUINT32;
}

/* These return NULL if there is none to be read. */
CapsymFile *capsym_vdso_read_own (void);
CapsymFile *capsym_vdso_read_compat (const CapsymMap *map);
