/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The names to show for symbols, within the limits on length and time. Any thread may ask. Outside
 * a worker process, use capsym_demangle_in_worker(). */
#pragma once

#include "base/capsym-private.h"

/* Returns the demangled name, or else a copy of @symbol. @n_timeouts counts the symbols of one
 * module that ran out of time; at CAPSYM_MAX_DEMANGLE_TIMEOUTS, costly ones are no longer tried. */
char *capsym_demangle (const char *symbol, guint *n_timeouts);

static inline gboolean
capsym_symbol_is_mangled (const char *symbol)
{
  return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}
