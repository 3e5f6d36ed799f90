/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Which events an export holds, in what columns, and how it says what it is of. */
#pragma once

#include "export/capsym-export-private.h"

/* A CapsymMetric for each event to write. */
GArray *capsym_export_list_metrics (const CapsymExport *self, const CapsymFormatInfo *format);

typedef struct
{
  const CapsymEvent *event;
  guint metric;      /* index in the stacks' metrics */
  gboolean is_count; /* of samples; otherwise their weight, in the event's unit */
} CapsymExportColumn;

/* Column 0 is the first event's number of samples. A column for each event follows, except for a
 * first event whose metric is that number. */
GArray *capsym_export_list_columns (const CapsymStacks *stacks);

/* Adds a row's numbers, or any others of one metric, to @values, which has one for each column. */
void capsym_export_columns_add (const GArray *columns, guint64 *values, guint metric, guint64 count,
                                guint64 weight);

#define CAPSYM_WARNING_KEY "Warning"

/* Printable lines that start with `Event:`, `Command:`, `Filters:` or `Warning:`. Programs read
 * those keys, so they are not translated. */
GPtrArray *capsym_export_list_description (const CapsymExport *self);
