/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-work-private.h"

typedef struct
{
  const CapsymWork *work;
  CapsymWorkInput input;
} Run;

static void
free_run (gpointer data)
{
  Run *run = data;

  g_clear_object (&run->input.profile);
  g_clear_object (&run->input.filter);
  g_clear_object (&run->input.entry);
  g_free (run->input.text);
  g_free (run);
}

static void
run_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  const Run *run = data;
  GError *error = NULL;

  if (g_task_return_error_if_cancelled (task))
    return;

  gpointer result = run->work->run (&run->input, cancellable, &error);

  if (result != NULL)
    g_task_return_pointer (task, result, run->work->free_result);
  else
    g_task_return_error (task, error);
}

static void
on_finished (GObject *source, GAsyncResult *task, gpointer owner)
{
  const Run *run = g_task_get_task_data (G_TASK (task));
  g_autoptr (GError) error = NULL;

  if (g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (task))))
    return;

  gpointer result = g_task_propagate_pointer (G_TASK (task), &error);

  run->work->done (owner, result, error);
  if (result != NULL)
    run->work->free_result (result);
}

void
capsym_work_start (GCancellable **slot, const CapsymWork *work, const CapsymWorkInput *input,
                   gpointer owner)
{
  Run run = { work, { .text = g_strdup (input->text), .number = input->number } };

  capsym_work_cancel (slot);
  *slot = g_cancellable_new ();
  g_set_object (&run.input.profile, input->profile);
  g_set_object (&run.input.filter, input->filter);
  g_set_object (&run.input.entry, input->entry);

  g_autoptr (GTask) task = g_task_new (NULL, *slot, on_finished, owner);

  g_task_set_task_data (task, g_memdup2 (&run, sizeof run), free_run);
  g_task_run_in_thread (task, run_in_thread);
}

void
capsym_work_cancel (GCancellable **slot)
{
  g_cancellable_cancel (*slot);
  g_clear_object (slot);
}
