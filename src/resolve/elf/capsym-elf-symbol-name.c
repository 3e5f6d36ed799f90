/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From a symbol to the name that is shown. */
#include "resolve/elf/capsym-elf-job-private.h"

#include "resolve/capsym-demangle-private.h"
#include "resolve/elf/capsym-elf-symbols-private.h"

char *
capsym_elf_job_dup_name (CapsymElfJob *self, const char *symbol)
{
  /* mold gives stubs symbols, in a spelling of its own. */
  const gboolean is_stub
      = g_str_has_suffix (symbol, "$plt") || g_str_has_suffix (symbol, "$pltgot");
  g_autofree char *plain = g_strndup (symbol, is_stub ? (gsize)(strrchr (symbol, '$') - symbol)
                                                      : capsym_symbol_get_length (symbol));
  g_autofree char *name = self->demangles ? capsym_demangle (plain, &self->n_demangle_timeouts)
                                          : g_steal_pointer (&plain);
  return is_stub ? g_strconcat (name, "@plt", NULL) : g_steal_pointer (&name);
}
