/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-demangle-task-private.h"

#include "resolve/capsym-demangle-private.h"

/* Past this many failures in one module, no more workers are started for it. */
#define MAX_FAILURES (4 * CAPSYM_MAX_DEMANGLE_TIMEOUTS)

static GVariant *
run (CapsymTaskContext *context, CapsymMessage *request)
{
  const char *symbol;
  guint n_timeouts;

  g_variant_get (request->value, "(^&ayu)", &symbol, &n_timeouts);

  const guint n_before = n_timeouts;
  g_autofree char *name = capsym_demangle (symbol, &n_timeouts);

  return g_variant_new ("(^ayb)", name, n_timeouts > n_before);
}

const CapsymTask capsym_demangle_task = { "demangle", "(ayb)", run };

char *
capsym_demangle_in_worker (CapsymWorkerPool *workers, const char *symbol, guint *n_timeouts)
{
  if (!HAVE_DEMANGLE || !capsym_symbol_is_mangled (symbol))
    return capsym_demangle (symbol, n_timeouts);

  g_auto (CapsymCall) call
      = { &capsym_demangle_task,
          { g_variant_ref_sink (g_variant_new ("(^ayu)", symbol, *n_timeouts)) },
          CAPSYM_NS_PER_SECOND };
  g_autoptr (GVariant) reply
      = *n_timeouts < MAX_FAILURES ? capsym_worker_pool_call (workers, &call, NULL) : NULL;
  gboolean has_failed = TRUE;
  char *name = NULL;

  if (reply != NULL)
    g_variant_get (reply, "(^ayb)", &name, &has_failed);
  *n_timeouts += has_failed;
  return name != NULL ? name : g_strdup (symbol);
}
