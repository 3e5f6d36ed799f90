/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes JSON as it goes. A tree of a million samples, as JSON-GLib builds, would take gigabytes.
 */
#pragma once

#include "export/capsym-export-file-private.h"

typedef struct
{
  CapsymExportFile *file;
  GString *text;
  gboolean needs_comma;
  GError *error; /* the first */
} CapsymJsonStream;

/* In each of these, @name is NULL for an item of an array. @bracket is `{`, `[`, `}` or `]`. */
void capsym_json_stream_open (CapsymJsonStream *self, const char *name, char bracket);
void capsym_json_stream_close (CapsymJsonStream *self, char bracket);

/* @json is written as it is. */
void capsym_json_stream_add (CapsymJsonStream *self, const char *name, const char *json);
void capsym_json_stream_add_string (CapsymJsonStream *self, const char *name, const char *text);
void capsym_json_stream_add_integer (CapsymJsonStream *self, const char *name, gint64 number);
void capsym_json_stream_add_double (CapsymJsonStream *self, const char *name, double number);

/* An array of @json, @count times. */
void capsym_json_stream_add_repeated (CapsymJsonStream *self, const char *name, const char *json,
                                      guint count);

/* Writes the rest, and frees what @self holds. */
gboolean capsym_json_stream_finish (CapsymJsonStream *self, GError **error);
