/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Records into memory, and writes stretches of that as numbered captures with their names: the
 * latest seconds on request, or one period after another. It writes them on a thread of its own. */
#pragma once

#include "record/capsym-session-private.h"

typedef struct _CapsymFlightRecorder CapsymFlightRecorder;

typedef struct
{
  gint64 length_ns; /* of a file; 0 unless this is a flight recording */
  gboolean rotates;
  guint max_files; /* or 0 */
} CapsymFlightOptions;

/* Emits CapsymRecorder::saved and ::warning on @recorder. Borrows that and @sources. */
CapsymFlightRecorder *capsym_flight_recorder_new (const char *path,
                                                  const CapsymFlightOptions *options,
                                                  GObject *recorder, const GPtrArray *sources,
                                                  GError **error);
void capsym_flight_recorder_free (CapsymFlightRecorder *self);

/* What the sources write to. */
CapsymWriter *capsym_flight_recorder_get_writer (const CapsymFlightRecorder *self);

/* Any thread may call these two. A request before the start is served after it. */
guint64 capsym_flight_recorder_get_size (const CapsymFlightRecorder *self);
void capsym_flight_recorder_request (CapsymFlightRecorder *self);

/* Comes after the sources' start. Borrows both until capsym_flight_recorder_finish(). */
void capsym_flight_recorder_start (CapsymFlightRecorder *self, CapsymSession *session,
                                   GCancellable *cancellable);

/* Comes just before the sources' stop. */
void capsym_flight_recorder_stop (CapsymFlightRecorder *self);

/* Comes after the sources' stop, and takes them through the supplement step. Writes the last file
 * and sets @path to it. That may happen although the result is FALSE: the file then lacks names. */
gboolean capsym_flight_recorder_finish (CapsymFlightRecorder *self, char **path, GError **error);
