/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The names that a process or a thread had over time. */
#pragma once

#include "base/capsym-private.h"

typedef struct
{
  gint64 from;
  char *text; /* raw bytes */
} CapsymTimedName;

/* An array of CapsymTimedName. */
GArray *capsym_name_history_new (void);

/* Names are added in time order. */
void capsym_name_history_add (GArray *history, gint64 from, const char *name);

/* The name at @time, or NULL before the first. A NULL @history is empty. */
const char *capsym_name_history_find (const GArray *history, gint64 time);

/* The name that a command line or a process frame gives its program. */
char *capsym_command_line_dup_name (const char *command_line);

/* A printable form of @name, or `pid-N` for NULL. */
char *capsym_dup_shown_name (const char *name, gint32 pid);
