/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-trimmer.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-output-private.h"
#include "edit/capsym-trim-private.h"

struct _CapsymTrimmer
{
  GObject parent_instance;
  GPtrArray *events;
  gboolean keep_arguments;
  gboolean keep_embedded;
  char *summary;
};

static guint progress_signal, warning_signal;

G_DEFINE_FINAL_TYPE (CapsymTrimmer, capsym_trimmer, G_TYPE_OBJECT)

static void
capsym_trimmer_init (CapsymTrimmer *self)
{
  self->events = g_ptr_array_new_with_free_func (g_free);
  self->keep_arguments = TRUE;
}

static void
capsym_trimmer_finalize (GObject *object)
{
  CapsymTrimmer *self = CAPSYM_TRIMMER (object);

  g_ptr_array_unref (self->events);
  g_free (self->summary);
  G_OBJECT_CLASS (capsym_trimmer_parent_class)->finalize (object);
}

static void
capsym_trimmer_class_init (CapsymTrimmerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_trimmer_finalize;

  /**
   * CapsymTrimmer::progress:
   * @self: the trimmer
   * @activity: what it is doing, for the user
   * @fraction: how much of that is done, from 0 to 1, or negative if that is not known
   *
   * Emitted a few times a second while it works, on any of its threads.
   *
   * Since: 0.2
   */
  progress_signal = g_signal_new ("progress", CAPSYM_TYPE_TRIMMER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_DOUBLE);

  /**
   * CapsymTrimmer::warning:
   * @self: the trimmer
   * @message: one line for the user
   *
   * The input is damaged or has no symbols, or its embedded source text or code is left out.
   *
   * Since: 0.2
   */
  warning_signal = g_signal_new ("warning", CAPSYM_TYPE_TRIMMER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

CapsymTrimmer *
capsym_trimmer_new (void)
{
  return g_object_new (CAPSYM_TYPE_TRIMMER, NULL);
}

void
capsym_trimmer_add_event (CapsymTrimmer *self, const char *name)
{
  g_return_if_fail (CAPSYM_IS_TRIMMER (self) && name != NULL);
  g_ptr_array_add (self->events, g_strdup (name));
}

void
capsym_trimmer_set_keep_arguments (CapsymTrimmer *self, gboolean keep_arguments)
{
  g_return_if_fail (CAPSYM_IS_TRIMMER (self));
  self->keep_arguments = keep_arguments;
}

void
capsym_trimmer_set_keep_embedded (CapsymTrimmer *self, gboolean keep_embedded)
{
  g_return_if_fail (CAPSYM_IS_TRIMMER (self));
  self->keep_embedded = keep_embedded;
}

static void
on_progress (const char *activity, double fraction, gpointer self)
{
  g_signal_emit (self, progress_signal, 0, activity, fraction);
}

static void
on_warning (const char *message, gpointer self)
{
  g_signal_emit (self, warning_signal, 0, message);
}

static gboolean
check_not_input (const char *path, const CapsymCapture *input, GError **error)
{
  if (capsym_path_is_standard_stream (path) || !capsym_path_is_file (path, &input->status))
    return TRUE;

  g_autofree char *shown = g_filename_display_name (path);
  g_set_error (
      error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
      _ ("Cannot write “%s”: it is the capture that is being trimmed; choose another name"), shown);
  return FALSE;
}

gboolean
capsym_trimmer_trim (CapsymTrimmer *self, CapsymCapture *capture, CapsymFilter *filter,
                     const char *output_path, CapsymOutputFlags flags, GCancellable *cancellable,
                     GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_TRIMMER (self) && CAPSYM_IS_CAPTURE (capture), FALSE);
  g_return_val_if_fail ((filter == NULL || CAPSYM_IS_FILTER (filter)) && output_path != NULL,
                        FALSE);

  g_clear_pointer (&self->summary, g_free);

  g_autoptr (CapsymOutput) output
      = check_not_input (output_path, capture, error)
            ? capsym_output_new (output_path, (flags & CAPSYM_OUTPUT_REPLACE) != 0, error)
            : NULL;
  if (output == NULL)
    return FALSE;

  g_autoptr (CapsymFilter) own_filter
      = filter != NULL ? capsym_filter_copy (filter) : capsym_filter_new ();

  if (!capsym_filter_find_marks (own_filter, capture, error))
    return FALSE;

  CapsymProgress progress = { on_progress, on_warning, self, cancellable };
  g_autofree char *summary
      = capsym_trim (&(CapsymTrimRequest){ capture, own_filter, self->events, self->keep_arguments,
                                           self->keep_embedded, &progress },
                     capsym_output_get_fd (output), output_path, error);

  capsym_output_set_cancellable (output, cancellable);
  if (summary == NULL
      || !capsym_output_publish (output, g_file_test (output_path, G_FILE_TEST_EXISTS), error))
    return FALSE;
  self->summary = g_steal_pointer (&summary);
  return TRUE;
}

char *
capsym_trimmer_dup_summary (CapsymTrimmer *self)
{
  g_return_val_if_fail (CAPSYM_IS_TRIMMER (self), NULL);
  return g_strdup (self->summary);
}
