/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The methods of CapsymSymbolsSource that read one file and write another: bundle and import. */
#include "record/capsym-symbols-source-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-replace-private.h"
#include "capture/capsym-writer-private.h"
#include "import/capsym-hwpmc-import-private.h"

static gboolean
supplement_with (CapsymSymbolsSource *self, CapsymWriter *writer, CapsymCapture *capture,
                 CapsymEarlyStacks *early_stacks, GCancellable *cancellable, GError **error)
{
  capsym_source_set_writer (CAPSYM_SOURCE (self), writer);
  self->early_stacks = early_stacks;
  const gboolean has_symbols
      = capsym_source_supplement (CAPSYM_SOURCE (self), capture, cancellable, error);
  self->early_stacks = NULL;
  capsym_session_link_clear (&self->link);
  return has_symbols && capsym_writer_flush (writer, error);
}

gboolean
capsym_symbols_source_bundle (CapsymSymbolsSource *self, const char *path, const char *output_path,
                              CapsymOutputFlags flags, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_SYMBOLS_SOURCE (self) && path != NULL && self->decode, FALSE);

  g_autoptr (CapsymCapture) capture = capsym_capture_begin_opening (path, cancellable, error);
  if (capture == NULL || !capsym_symbols_source_read_inputs (self, error))
    return FALSE;

  const char *target = output_path != NULL ? output_path : path;
  g_autoptr (CapsymOutput) output
      = capsym_output_new (target, output_path == NULL || (flags & CAPSYM_OUTPUT_REPLACE), error);
  g_auto (CapsymEarlyStacks) early_stacks = { 0 };

  if (output == NULL)
    return FALSE;
  capsym_early_stacks_init (&early_stacks, capture);

  g_autoptr (CapsymWriter) writer = capsym_writer_new_for_copy (
      capsym_output_get_fd (output), target, capture, &early_stacks.sink, cancellable, error);
  if (writer == NULL)
    return FALSE;

  g_autofree char *damage = capsym_capture_dup_damage_warning (capture);
  if (damage != NULL)
    capsym_source_emit_warning (CAPSYM_SOURCE (self), damage);
  if (!supplement_with (self, writer, capture, &early_stacks, cancellable, error))
    return FALSE;
  g_clear_object (&writer);
  capsym_output_set_cancellable (output, cancellable);
  if (!capsym_path_is_file (target, &capture->status))
    return capsym_output_publish (output, FALSE, error);

  g_autofree char *warning = NULL;
  if (!capsym_replace_capture (output, capture, self->summary.has_dropped_symbols, &warning, error))
    return FALSE;
  if (warning != NULL)
    capsym_source_emit_warning (CAPSYM_SOURCE (self), warning);
  return TRUE;
}

static gboolean
check_not_input (const char *output_path, const CapsymFile *input, GError **error)
{
  if (!capsym_path_is_file (output_path, &input->status))
    return TRUE;

  g_autofree char *shown = g_filename_display_name (output_path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               _ ("Cannot write “%s”: it is the file that is being imported"), shown);
  return FALSE;
}

gboolean
capsym_symbols_source_import (CapsymSymbolsSource *self, const char *path, const char *output_path,
                              const char *event, CapsymOutputFlags flags, GCancellable *cancellable,
                              GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_SYMBOLS_SOURCE (self) && path != NULL && output_path != NULL,
                        FALSE);

  /* The output is checked first, since an input that is a pipe can be read only once. */
  g_autoptr (CapsymOutput) output
      = capsym_symbols_source_read_inputs (self, error)
            ? capsym_output_new (output_path, (flags & CAPSYM_OUTPUT_REPLACE) != 0, error)
            : NULL;
  g_autoptr (CapsymFile) file = output != NULL ? capsym_perf_open (path, cancellable, error) : NULL;
  if (file == NULL || !check_not_input (output_path, file, error))
    return FALSE;

  CapsymProgress progress = capsym_symbols_source_start_progress (self, cancellable);
  const CapsymImportRequest import
      = { file,      event,       &self->options,
          &progress, self->joins, self->options.user_only ? NULL : self->kernel_inputs };
  g_autoptr (CapsymWriter) writer
      = (capsym_hwpmc_log_is_in (file) ? capsym_hwpmc_import : capsym_perf_import) (
          &import, capsym_output_get_fd (output), output_path, error);
  g_autoptr (CapsymCapture) capture
      = writer != NULL ? capsym_writer_dup_capture (writer, cancellable, error) : NULL;
  if (capture == NULL)
    {
      /* The kernel symbols that were read ahead would be out of date by the next call. */
      g_clear_pointer (&self->kernel_inputs, capsym_kernel_inputs_free);
      return FALSE;
    }
  capsym_output_set_cancellable (output, cancellable);
  return supplement_with (self, writer, capture, NULL, cancellable, error)
         && capsym_output_publish (output, FALSE, error);
}
