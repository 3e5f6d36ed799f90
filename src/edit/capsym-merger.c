/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-merger.h"

#include "edit/capsym-merge-private.h"

struct _CapsymMerger
{
  GObject parent_instance;
  gboolean user_only;
  char *summary;
};

static guint progress_signal, warning_signal;

G_DEFINE_FINAL_TYPE (CapsymMerger, capsym_merger, G_TYPE_OBJECT)

static void
capsym_merger_init (CapsymMerger *self)
{
}

static void
capsym_merger_finalize (GObject *object)
{
  CapsymMerger *self = CAPSYM_MERGER (object);

  g_free (self->summary);
  G_OBJECT_CLASS (capsym_merger_parent_class)->finalize (object);
}

static void
capsym_merger_class_init (CapsymMergerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_merger_finalize;

  /**
   * CapsymMerger::progress:
   * @self: the merger
   * @activity: what it is doing, for the user
   * @fraction: how much of that is done, from 0 to 1, or negative if that is not known
   *
   * Emitted a few times a second while it works, on any of its threads.
   *
   * Since: 0.2
   */
  progress_signal = g_signal_new ("progress", CAPSYM_TYPE_MERGER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_DOUBLE);

  /**
   * CapsymMerger::warning:
   * @self: the merger
   * @message: one line for the user
   *
   * Something of an input is left out or kept apart.
   *
   * Since: 0.2
   */
  warning_signal = g_signal_new ("warning", CAPSYM_TYPE_MERGER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

CapsymMerger *
capsym_merger_new (void)
{
  return g_object_new (CAPSYM_TYPE_MERGER, NULL);
}

void
capsym_merger_set_user_only (CapsymMerger *self, gboolean user_only)
{
  g_return_if_fail (CAPSYM_IS_MERGER (self));
  self->user_only = user_only;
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
merge (CapsymMerger *self, const char *const *paths, CapsymOutput *output, const char *name,
       GCancellable *cancellable, GError **error)
{
  CapsymProgress progress = { on_progress, on_warning, self, cancellable };
  CapsymBundleSummary summary = { 0 };

  capsym_output_set_cancellable (output, cancellable);

  const gboolean is_merged
      = capsym_merge (&(CapsymMergeRequest){ paths, self->user_only, &progress, output },
                      capsym_output_get_fd (output), name, &summary, error);

  g_free (self->summary);
  self->summary = is_merged ? capsym_bundle_summary_dup_text (&summary) : NULL;
  capsym_bundle_summary_clear (&summary);
  return is_merged;
}

gboolean
capsym_merger_merge (CapsymMerger *self, const char *const *paths, const char *output_path,
                     CapsymOutputFlags flags, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_MERGER (self) && paths != NULL && output_path != NULL, FALSE);

  if (paths[0] == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _ ("No input file was given"));
      return FALSE;
    }

  g_autoptr (CapsymOutput) output
      = capsym_output_new (output_path, (flags & CAPSYM_OUTPUT_REPLACE) != 0, error);

  return output != NULL && merge (self, paths, output, output_path, cancellable, error);
}

char *
capsym_merger_dup_summary (CapsymMerger *self)
{
  g_return_val_if_fail (CAPSYM_IS_MERGER (self), NULL);
  return g_strdup (self->summary);
}
