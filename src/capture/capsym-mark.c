/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-mark.h"

#include "base/capsym-text-private.h"
#include "capture/capsym-capture-private.h"

struct _CapsymMark
{
  GObject parent_instance;
  gint64 time;
  gint64 duration_ns;
  gint32 pid;
  char *group;
  char *name;
  char *message;
};

G_DEFINE_FINAL_TYPE (CapsymMark, capsym_mark, G_TYPE_OBJECT)

static void
capsym_mark_init (CapsymMark *self)
{
}

static void
capsym_mark_finalize (GObject *object)
{
  CapsymMark *self = CAPSYM_MARK (object);

  g_free (self->group);
  g_free (self->name);
  g_free (self->message);
  G_OBJECT_CLASS (capsym_mark_parent_class)->finalize (object);
}

static void
capsym_mark_class_init (CapsymMarkClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_mark_finalize;
}

gint64
capsym_mark_get_time (CapsymMark *self)
{
  g_return_val_if_fail (CAPSYM_IS_MARK (self), 0);
  return self->time;
}

gint64
capsym_mark_get_duration (CapsymMark *self)
{
  g_return_val_if_fail (CAPSYM_IS_MARK (self), 0);
  return self->duration_ns;
}

gint32
capsym_mark_get_pid (CapsymMark *self)
{
  g_return_val_if_fail (CAPSYM_IS_MARK (self), -1);
  return self->pid;
}

const char *
capsym_mark_get_group (CapsymMark *self)
{
  g_return_val_if_fail (CAPSYM_IS_MARK (self), NULL);
  return self->group;
}

const char *
capsym_mark_get_name (CapsymMark *self)
{
  g_return_val_if_fail (CAPSYM_IS_MARK (self), NULL);
  return self->name;
}

const char *
capsym_mark_get_message (CapsymMark *self)
{
  g_return_val_if_fail (CAPSYM_IS_MARK (self), NULL);
  return self->message;
}

static void
add_mark (const CapsymFrame *frame, gpointer marks)
{
  if (frame->type != CAPSYM_FRAME_MARK)
    return;

  CapsymMark *mark = g_object_new (CAPSYM_TYPE_MARK, NULL);

  mark->time = frame->time;
  mark->duration_ns = frame->mark.duration_ns;
  mark->pid = frame->pid;
  mark->group = capsym_text_dup_printable (frame->mark.group);
  mark->name = capsym_text_dup_printable (frame->mark.name);
  mark->message = capsym_text_dup_printable (frame->mark.message);
  g_ptr_array_add (marks, mark);
}

CapsymMark *
capsym_mark_dup_from (CapsymMark *self, gint64 time)
{
  if (self->time >= time)
    return g_object_ref (self);

  CapsymMark *part = g_object_new (CAPSYM_TYPE_MARK, NULL);

  part->time = time;
  part->duration_ns
      = MAX (capsym_time_between (time, capsym_time_add (self->time, self->duration_ns)), 0);
  part->pid = self->pid;
  part->group = g_strdup (self->group);
  part->name = g_strdup (self->name);
  part->message = g_strdup (self->message);
  return part;
}

int
capsym_mark_compare_times (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE ((*(CapsymMark *const *)a)->time, (*(CapsymMark *const *)b)->time);
}

/* Each filter on marks needs them, so the capture keeps them. */
static gboolean
ensure_marks (CapsymCapture *self, GCancellable *cancellable, GError **error)
{
  if (g_atomic_pointer_get (&self->marks) != NULL)
    return TRUE;

  g_autoptr (GPtrArray) marks = g_ptr_array_new_with_free_func (g_object_unref);

  if (self->n_frames[CAPSYM_FRAME_MARK] > 0
      && !capsym_capture_foreach_frame (self, add_mark, marks, cancellable, error))
    return FALSE;
  g_ptr_array_sort (marks, capsym_mark_compare_times);
  if (g_once_init_enter (&self->marks))
    g_once_init_leave (&self->marks, g_steal_pointer (&marks));
  return TRUE;
}

static gpointer
ref_mark (gconstpointer mark, gpointer user_data)
{
  return g_object_ref ((gpointer)mark);
}

GPtrArray *
capsym_capture_list_marks (CapsymCapture *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), NULL);
  return ensure_marks (self, cancellable, error) ? g_ptr_array_copy (self->marks, ref_mark, NULL)
                                                 : NULL;
}
