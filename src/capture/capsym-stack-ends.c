/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-stack-ends-private.h"

#define MIN_WARNED_PERCENT 5

static char *
dup_remedy (const CapsymOrigin *origin)
{
  if (g_strcmp0 (origin->recorder, "perf") == 0)
    return g_strdup_printf (_ ("record with “perf record --call-graph dwarf,%u”"),
                            CAPSYM_MAX_STACK_SIZE);
  if (origin->unwind == NULL || g_str_equal (origin->unwind, "fp"))
    return g_strdup (_ ("record with --unwind=auto"));
  if (origin->stack_size >= CAPSYM_MAX_STACK_SIZE)
    return g_strdup (_ ("--stack-size is at the kernel’s limit already, so build the program and "
                        "its libraries with -fno-omit-frame-pointer"));
  return g_strdup_printf (_ ("record with a larger --stack-size, up to %u, or build the program "
                             "with unwind tables or frame pointers"),
                          CAPSYM_MAX_STACK_SIZE);
}

char *
capsym_stack_ends_dup_warning_with_remedy (const CapsymStackEnds *self, const char *remedy)
{
  const double cut = (double)self->by_end[CAPSYM_STACK_END_CUT];
  double total = 0;

  for (guint end = 0; end < CAPSYM_N_STACK_ENDS; end++)
    total += (double)self->by_end[end];
  if (cut == 0 || 100 * cut < MIN_WARNED_PERCENT * total)
    return NULL;

  /* Translators: a percentage and a remedy; “(cut)” is a name, and stays as it is */
  return g_strdup_printf (
      _ ("%u%% of the call stacks lack their outer callers, and are shown under “(cut)”; %s"),
      (guint)(100 * cut / total), remedy);
}

char *
capsym_stack_ends_dup_warning (const CapsymStackEnds *self, const CapsymOrigin *origin)
{
  g_autofree char *remedy = dup_remedy (origin);

  return capsym_stack_ends_dup_warning_with_remedy (self, remedy);
}
