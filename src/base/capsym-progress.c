/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-progress-private.h"

#define REPORT_INTERVAL_NS (100 * CAPSYM_NS_PER_MS)

void
capsym_progress_report (CapsymProgress *self, const char *activity, double fraction)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const gint64 now = capsym_now ();

  if (self->on_progress == NULL || now - self->last_report < REPORT_INTERVAL_NS)
    return;
  self->last_report = now;
  self->on_progress (activity, fraction, self->user_data);
}

void
capsym_progress_warn (CapsymProgress *self, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *message = g_strdup_vprintf (format, args);
  va_end (args);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  if (self->on_warning != NULL)
    self->on_warning (message, self->user_data);
}
