/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The embedded symbols by process and address, apart from any stack. */
#pragma once

#include "profile/capsym-stack-namer-private.h"

/* A function where and when it was in memory. */
typedef struct
{
  gint32 pid; /* 0 for the kernel's in a capture of ours, which all processes share */
  guint64 address;
  const CapsymFunction *function;
  const CapsymLine *line; /* or NULL */
  guint64 offset;         /* of `address` in the module */
  gint64 from;
  gint64 until;
} CapsymAddressMatch;

/* An array of CapsymAddressMatch, earliest first: all that @address meant to @pid, or with NULL to
 * any process. */
GArray *capsym_lookup_address (CapsymSymbolizer *symbolizer, const gint32 *pid, guint64 address);

/* The same for the start of every function, by pid and address. Each has its first sampled line. */
GArray *capsym_lookup_all (CapsymSymbolizer *symbolizer, const gint32 *pid, GError **error);

/* Sets @vaddr to the address that objdump uses for an offset in @function, which was mapped at
 * @address. FALSE if the file was never seen, so that this is only how GNU ld lays files out. */
gboolean capsym_function_get_vaddr (const CapsymFunction *function, guint64 offset, guint64 address,
                                    guint64 *vaddr);

/* The name of the function, inlined or not, that @line is in. @line may be NULL. */
static inline const char *
capsym_line_get_name (const CapsymLine *line, const CapsymFunction *function)
{
  return line != NULL && line->inlined != NULL ? line->inlined : function->name;
}
