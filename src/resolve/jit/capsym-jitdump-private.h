/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Goes through the records of a jitdump, without reading their code. */
#pragma once

#include "files/capsym-file-private.h"

#include "resolve/jit/capsym-jitdump-format-private.h"

/* Enough for a record's fields and all but very long names. */
#define CAPSYM_JITDUMP_FIRST_READ 512

typedef struct
{
  const CapsymFile *file;
  gboolean swap;
  gboolean has_clock_times; /* and no cycle counts */
  guint32 machine;
  guint64 offset; /* of the next record */
  guint8 buffer[CAPSYM_JITDUMP_FIRST_READ + CAPSYM_MAX_NAME_LENGTH];
} CapsymJitdump;

typedef struct
{
  guint32 type;
  gint64 time;
  guint64 offset;
  guint64 end;
  guint64 address; /* of the code that it is about, unless it is for unwinding */

  /* Of a load or a move. */
  guint64 code_size;
  guint64 index;
  const char *name; /* of a load; it lasts until the next read */
} CapsymJitdumpRecord;

/* Borrows @file. The error is a clause of a sentence. */
gboolean capsym_jitdump_open (CapsymJitdump *self, const CapsymFile *file, GError **error);

/* Returns FALSE, and stays where it is, if there is no whole record. */
gboolean capsym_jitdump_next (CapsymJitdump *self, CapsymJitdumpRecord *record);
