/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Timers on the main context that the recording iterates. */
#pragma once

#include <glib.h>

static inline GSource *
capsym_timer_start (guint interval_ms, GSourceFunc func, gpointer user_data)
{
  GSource *timer = g_timeout_source_new (interval_ms);

  g_source_set_callback (timer, func, user_data, NULL);
  g_source_attach (timer, g_main_context_get_thread_default ());
  return timer;
}

static inline void
capsym_timer_stop (GSource *timer)
{
  g_source_destroy (timer);
  g_source_unref (timer);
}
