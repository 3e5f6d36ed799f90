/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "record/capsym-flight-recorder-private.h"
#include "record/capsym-recorder.h"
#include "record/capsym-targets-private.h"

struct _CapsymRecorder
{
  GObject parent_instance;

  char *path;
  CapsymOutputFlags flags;
  GPtrArray *sources;
  CapsymTargets targets;
  CapsymFlightOptions flight_options;
  GMainContext *context;

  GMutex mutex; /* guards all that follows */
  gboolean has_run;
  char *saved_path;
  CapsymWriter *writer;
  CapsymFlightRecorder *flight; /* NULL unless a flight recording is running */
  GHashTable *unready;          /* the sources that have yet to answer the prepare step */
  GHashTable *unfinished;       /* and the stop step */
  GError *failure;
  gboolean should_stop;
  gboolean is_stopping; /* the stop step has begun */
  gint32 command_pid;
  gint64 start_time;
  gint64 stop_time;
};

/* Keeps the first failure, and stops. */
void capsym_recorder_fail (CapsymRecorder *self, const GError *error);

/* The command's pid while it is being recorded and no stop was asked for; else 0. Any thread may
 * call it. */
gint32 capsym_recorder_get_command_pid (CapsymRecorder *self);
