/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The frames of a flight recording that give its samples their meaning, however long ago they were
 * written: maps, forks, names, definitions and notes. Each is kept for as long as it holds, so the
 * log does not grow with the recording's length. For one thread at a time. */
#pragma once

#include "capture/capsym-writer-private.h"
#include "record/capsym-session-private.h"

typedef struct _CapsymSideBandLog CapsymSideBandLog;

CapsymSideBandLog *capsym_side_band_log_new (void);
void capsym_side_band_log_free (CapsymSideBandLog *self);

/* Copies @frame. */
void capsym_side_band_log_add (CapsymSideBandLog *self, const CapsymFrame *frame);

/* Drops what no sample from @time on can need, and lets @session release what it held for that. */
void capsym_side_band_log_forget (CapsymSideBandLog *self, gint64 time, CapsymSession *session);

/* Writes what samples from @time on can need. The frames keep their times. */
void capsym_side_band_log_write (CapsymSideBandLog *self, gint64 time, CapsymWriter *writer);
