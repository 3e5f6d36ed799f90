/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Notes are the `capsym.*` metadata frames, which say what stock frames cannot. Their text is
 * `key=value` lines, the first being the version. docs/formats.md specifies each. */
#pragma once

#include "capture/capsym-frame-private.h"
#include "capture/capsym-writer.h"

#define CAPSYM_NOTE_PREFIX "capsym."
#define CAPSYM_NOTE_RECORDING CAPSYM_NOTE_PREFIX "recording"
#define CAPSYM_NOTE_EVENT CAPSYM_NOTE_PREFIX "event"
#define CAPSYM_NOTE_COUNTED CAPSYM_NOTE_PREFIX "counted"
#define CAPSYM_NOTE_TRIMMED CAPSYM_NOTE_PREFIX "trimmed"
#define CAPSYM_NOTE_EXEC CAPSYM_NOTE_PREFIX "exec"
#define CAPSYM_NOTE_IN_EXEC CAPSYM_NOTE_PREFIX "in-exec"
#define CAPSYM_NOTE_THREAD CAPSYM_NOTE_PREFIX "thread"
#define CAPSYM_NOTE_KERNEL_MAP CAPSYM_NOTE_PREFIX "kernel-map"
#define CAPSYM_NOTE_KERNEL_SYMBOL CAPSYM_NOTE_PREFIX "kernel-symbol"
#define CAPSYM_NOTE_LOST CAPSYM_NOTE_PREFIX "lost"
#define CAPSYM_NOTE_THROTTLED CAPSYM_NOTE_PREFIX "throttled"
#define CAPSYM_NOTE_GAP CAPSYM_NOTE_PREFIX "gap"
#define CAPSYM_NOTE_USER CAPSYM_NOTE_PREFIX "user"
#define CAPSYM_NOTE_INTERPRETER CAPSYM_NOTE_PREFIX "interpreter"

/* Whether @frame is the note @id, in the version that this code reads. */
gboolean capsym_note_is (const CapsymFrame *frame, const char *id);

/* A key that is absent gives NULL or 0. */
char *capsym_note_dup_string (const CapsymFrame *frame, const char *key);
guint64 capsym_note_get_number (const CapsymFrame *frame, const char *key);

GString *capsym_note_new (void);

/* A NULL @value adds nothing. */
void capsym_note_add_string (GString *note, const char *key, const char *value);
void capsym_note_add_number (GString *note, const char *key, guint64 value);
void capsym_note_add_address (GString *note, const char *key, guint64 value);

/* Writes @note and frees it. */
void capsym_note_write (GString *note, CapsymWriter *writer, const char *id, gint64 time,
                        gint32 pid);

/* Writes a note that has only a `count`, unless that is 0. */
void capsym_note_write_count (CapsymWriter *writer, const char *id, gint64 time, guint64 count);

void capsym_note_write_thread (CapsymWriter *writer, gint64 time, gint32 pid, gint32 tid,
                               const char *name);

/* Says that thread @tid starts with the name of thread @creator_tid. */
void capsym_note_write_new_thread (CapsymWriter *writer, gint64 time, gint32 pid, gint32 tid,
                                   gint32 creator_tid);
