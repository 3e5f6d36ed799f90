/* The names to show for symbols, within the limits on length and time. Any thread may ask. */
#pragma once

#include "base/capsym-private.h"

/* The symbols of one module share the count in @n_timeouts. */
char *capsym_demangle (const char *symbol, guint *n_timeouts);

static inline gboolean
capsym_symbol_is_mangled (const char *symbol)
{
  return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}
