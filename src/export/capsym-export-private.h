/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The formats of other tools, one file each. */
#pragma once

#include "export/capsym-export-file-private.h"
#include "profile/capsym-profile-private.h"
#include "symbols/capsym-kallsyms-private.h"

typedef struct
{
  CapsymProfile *profile; /* its event comes first */

  /* If the filter of `profile` names no event, a format that holds several gets all of the
   * capture's. Otherwise it gets that one and the events of these CapsymProfile. Optional. */
  const GPtrArray *chosen;

  const char *path;               /* NULL for standard output */
  const CapsymKallsyms *kallsyms; /* more functions for perf maps, or NULL */
  GCancellable *cancellable;

  /* Called for each file written in a folder, with the module that it is for, if any. Optional. */
  void (*on_file) (const char *path, const char *module_path);

  /* Set while a format's function runs. `file` is NULL for a format that fills a folder. */
  CapsymSymbolizer *symbolizer;
  const CapsymStacks *stacks;
  CapsymExportFile *file;

  gboolean is_empty;      /* afterwards, whether no event had a stack */
  CapsymStackEnds ends;   /* afterwards, the first event's weight by how its stacks end */
  CapsymWaitTotals waits; /* afterwards */
} CapsymExport;

typedef enum
{
  CAPSYM_EVENTS_ONE,
  CAPSYM_EVENTS_COLUMNS, /* capsym_export_list_columns() */
  CAPSYM_EVENTS_FILES,
  CAPSYM_EVENTS_MIXED, /* the format has no numbers */
} CapsymFormatEvents;

typedef struct
{
  const char *name;
  const char *patterns; /* of file names that imply it, separated by spaces */
  gboolean (*write) (CapsymExport *export, GError **error); /* NULL where the build lacks it */
  CapsymStackDetail detail;  /* what the format tells apart; stacks otherwise alike are added up */
  CapsymFormatEvents events; /* how it holds several events */
  gboolean is_folder;        /* its function opens its own files, in the folder `path` */
  gboolean is_gzipped;
  gboolean ignores_callers; /* so cut stacks do it no harm */
  gboolean ignores_inlines; /* inlined calls never become stack frames */
  gboolean has_inlines;     /* they always do */
  gboolean has_waits;       /* beside the default event */
} CapsymFormatInfo;

/* NULL past the last format. */
const CapsymFormatInfo *capsym_format_get_info (CapsymFormat format);

gboolean capsym_export_run (CapsymExport *self, CapsymFormat format, GError **error);

gboolean capsym_write_callgrind (CapsymExport *export, GError **error);
gboolean capsym_write_firefox (CapsymExport *export, GError **error);
gboolean capsym_write_folded (CapsymExport *export, GError **error);
gboolean capsym_write_gmon (CapsymExport *export, GError **error);
gboolean capsym_write_perf_map (CapsymExport *export, GError **error);
gboolean capsym_write_pprof (CapsymExport *export, GError **error);
gboolean capsym_write_svg (CapsymExport *export, GError **error);
