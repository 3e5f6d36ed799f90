/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "export/capsym-export-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-owner-private.h"
#include "export/capsym-export-events-private.h"

#if HAVE_PPROF
#define WRITE_PPROF capsym_write_pprof
#else
#define WRITE_PPROF NULL
#endif

static const CapsymFormatInfo formats[] = {
  [CAPSYM_FORMAT_FOLDED]
  = { "folded", "*.folded *.collapsed", capsym_write_folded, CAPSYM_DETAIL_PROCESS },
  [CAPSYM_FORMAT_SVG]
  = { "svg", "*.svg", capsym_write_svg, CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_PROCESS },
  [CAPSYM_FORMAT_CALLGRIND]
  = { "callgrind", "*.callgrind callgrind.out*", capsym_write_callgrind,
      CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_LINE | CAPSYM_DETAIL_PROCESS, CAPSYM_EVENTS_COLUMNS },
  [CAPSYM_FORMAT_PPROF] = { "pprof", "*.pprof *.pb.gz *.pprof.gz", WRITE_PPROF,
                            CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_LINE | CAPSYM_DETAIL_OFFSET
                                | CAPSYM_DETAIL_BIAS | CAPSYM_DETAIL_THREAD,
                            CAPSYM_EVENTS_COLUMNS, .is_gzipped = TRUE, .ignores_inlines = TRUE },
  [CAPSYM_FORMAT_GMON]
  = { "gmon", "", capsym_write_gmon,
      CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_OFFSET | CAPSYM_DETAIL_BIAS | CAPSYM_DETAIL_PROCESS,
      CAPSYM_EVENTS_FILES, .is_folder = TRUE, .ignores_callers = TRUE, .ignores_inlines = TRUE },
  [CAPSYM_FORMAT_PERF_MAP]
  = { "perf-map", "", capsym_write_perf_map,
      CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_BIAS | CAPSYM_DETAIL_THREAD, CAPSYM_EVENTS_MIXED,
      .is_folder = TRUE, .ignores_callers = TRUE, .ignores_inlines = TRUE },
  [CAPSYM_FORMAT_FIREFOX]
  = { "firefox", "*.json.gz", capsym_write_firefox,
      CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_LINE | CAPSYM_DETAIL_PROCESS | CAPSYM_DETAIL_SAMPLES,
      .is_gzipped = TRUE, .has_inlines = TRUE, .has_waits = TRUE },
};

const CapsymFormatInfo *
capsym_format_get_info (CapsymFormat format)
{
  return format < G_N_ELEMENTS (formats) ? &formats[format] : NULL;
}

gboolean
capsym_export_run (CapsymExport *self, CapsymFormat format, GError **error)
{
  const CapsymFormatInfo *info = &formats[format];
  g_autoptr (CapsymFilter) filter = capsym_filter_copy (self->profile->filter);
  g_autoptr (GArray) metrics = capsym_export_list_metrics (self, info);
  g_autoptr (CapsymExportFile) file = NULL;

  self->symbolizer = self->profile->symbolizer;

  if (info->write == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                   _ ("This capsym was built without the %s format"), info->name);
      return FALSE;
    }
  if (info->is_folder && !capsym_make_folders (self->path))
    return capsym_set_errno_error (error, errno, _ ("Cannot make the folder"), self->path);
  if (!info->is_folder
      && (file = capsym_export_file_new (self->path, info->is_gzipped, self->symbolizer->capture,
                                         self->cancellable, error))
             == NULL)
    return FALSE;

  filter->inlines = (filter->inlines || info->has_inlines) && !info->ignores_inlines;
  g_autoptr (CapsymStacks) stacks = capsym_stacks_new_for_metrics (
      self->symbolizer, filter, metrics, info->detail, self->cancellable, error);
  if (stacks == NULL)
    return FALSE;

  self->stacks = stacks;
  self->file = file;
  self->is_empty = stacks->rows->len == 0;
  self->ends = stacks->ends;
  self->waits = stacks->waits;
  const gboolean is_written
      = info->write (self, error) && (file == NULL || capsym_export_file_finish (file, error));
  self->stacks = NULL;
  self->file = NULL;
  return is_written;
}

gboolean
capsym_profile_export (CapsymProfile *self, CapsymFormat format, const char *path,
                       GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && format < G_N_ELEMENTS (formats) && path != NULL,
                        FALSE);

  CapsymExport export = { .profile = self, .path = path, .cancellable = cancellable };
  return capsym_export_run (&export, format, error);
}
