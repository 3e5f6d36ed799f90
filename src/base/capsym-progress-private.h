/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How long work tells of itself. Any thread may report; the listener is called by one at a time. */
#pragma once

#include "base/capsym-private.h"

typedef enum
{
  CAPSYM_DOWNLOADS_NONE,
  CAPSYM_DOWNLOADS_BEGUN,
  CAPSYM_DOWNLOADS_ENDED, /* by the user or a time limit; the rest of the work goes on */
} CapsymDownloadState;

typedef struct
{
  void (*on_progress) (const char *activity, double fraction, gpointer user_data);
  void (*on_warning) (const char *message, gpointer user_data);
  gpointer user_data;
  GCancellable *cancellable;
  gint *downloads; /* an atomic CapsymDownloadState, or NULL to forbid downloads */

  GMutex mutex; /* needs no initialization beyond zeros */
  gint64 last_report;
} CapsymProgress;

/* Reports come often and are passed on a few times a second. @fraction is negative if unknown. */
void capsym_progress_report (CapsymProgress *self, const char *activity, double fraction);
void capsym_progress_warn (CapsymProgress *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
