/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-scope-private.h"

#include "app/capsym-work-private.h"

G_DEFINE_FINAL_TYPE (CapsymScope, capsym_scope, G_TYPE_OBJECT)

static void
capsym_scope_finalize (GObject *object)
{
  CapsymScope *self = CAPSYM_SCOPE (object);

  capsym_work_cancel (&self->updating);
  g_object_unref (self->document);
  g_clear_object (&self->selected);
  g_array_unref (self->tids);
  g_ptr_array_unref (self->hidden);
  g_free (self->problem);
  g_free (self->mark);
  g_free (self->focus);
  G_OBJECT_CLASS (capsym_scope_parent_class)->finalize (object);
}

static void
capsym_scope_class_init (CapsymScopeClass *klass)
{
  static const char *const plain_signals[] = { "changed", "updated", "selected" };

  G_OBJECT_CLASS (klass)->finalize = capsym_scope_finalize;
  for (gsize i = 0; i < G_N_ELEMENTS (plain_signals); i++)
    g_signal_new (plain_signals[i], CAPSYM_TYPE_SCOPE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                  G_TYPE_NONE, 0);
  g_signal_new ("menu", CAPSYM_TYPE_SCOPE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 3,
                GTK_TYPE_WIDGET, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
}

static void
capsym_scope_init (CapsymScope *self)
{
  self->tids = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->hidden = g_ptr_array_new_with_free_func (g_free);
}

CapsymScope *
capsym_scope_new (CapsymDocument *document)
{
  CapsymScope *self = g_object_new (CAPSYM_TYPE_SCOPE, NULL);

  self->document = g_object_ref (document);
  return self;
}

CapsymFilter *
capsym_scope_new_filter (const CapsymScope *self, gboolean is_own)
{
  CapsymFilter *filter = capsym_filter_new ();

  /* With the default event left unnamed, exports hold all events. */
  if (self->event != 0)
    capsym_filter_set_event (filter,
                             capsym_event_get_name (self->document->events->pdata[self->event]));
  if (is_own && capsym_scope_has_range (self))
    capsym_filter_set_time_range (filter, self->from_ns, self->to_ns);
  for (guint i = 0; is_own && i < self->tids->len; i++)
    capsym_filter_add_tid (filter, g_array_index (self->tids, gint32, i));
  for (guint i = 0; i < self->hidden->len; i++)
    capsym_filter_add_hidden (filter, self->hidden->pdata[i]);
  capsym_filter_set_mark (filter, self->mark,
                          self->takes_slowest_marks ? CAPSYM_N_SLOWEST_MARKS : 0);
  capsym_filter_set_focus (filter, self->focus);
  capsym_filter_set_inlines (filter, self->inlines);
  return filter;
}

static gpointer
refilter (const CapsymWorkInput *input, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymProfile) profile
      = capsym_profile_refilter (input->profile, input->filter, error);

  return profile != NULL && capsym_document_read_tree (profile, cancellable, error)
             ? g_steal_pointer (&profile)
             : NULL;
}

static void
on_refiltered (gpointer owner, gpointer profile, const GError *error)
{
  CapsymScope *self = owner;

  self->is_updating = FALSE;
  g_free (self->problem);
  self->problem = NULL;
  if (error != NULL)
    self->problem
        = g_strdup (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) && self->mark != NULL
                        ? _ ("The selected time range has no mark with that name")
                        : error->message);
  else
    {
      g_set_object (&self->document->profile, profile);
      g_object_unref (self->document->filter);
      self->document->filter = capsym_scope_new_filter (self, TRUE);
    }
  g_signal_emit_by_name (self, "updated");
}

void
capsym_scope_apply (CapsymScope *self)
{
  static const CapsymWork work = { refilter, g_object_unref, on_refiltered };
  g_autoptr (CapsymFilter) filter = capsym_scope_new_filter (self, TRUE);

  self->is_updating = TRUE;
  capsym_work_start (&self->updating, &work, &(CapsymWorkInput){ self->document->profile, filter },
                     self);
  g_signal_emit_by_name (self, "changed");
}

static guint
find_tid (const CapsymScope *self, gint32 tid)
{
  guint index = 0;

  while (index < self->tids->len && g_array_index (self->tids, gint32, index) != tid)
    index++;
  return index;
}

gboolean
capsym_scope_has_tid (const CapsymScope *self, gint32 tid)
{
  return find_tid (self, tid) < self->tids->len;
}

void
capsym_scope_set_range (CapsymScope *self, gint64 from_ns, gint64 to_ns)
{
  if (from_ns >= to_ns && !capsym_scope_has_range (self))
    return;
  self->from_ns = from_ns;
  self->to_ns = MAX (from_ns, to_ns);
  capsym_scope_apply (self);
}

/* Picking it again lets it go. */
void
capsym_scope_pick_thread (CapsymScope *self, gint32 tid, gboolean keeps_others)
{
  if (capsym_scope_has_tid (self, tid) && (keeps_others || self->tids->len == 1))
    g_array_remove_index (self->tids, find_tid (self, tid));
  else
    {
      g_array_set_size (self->tids, keeps_others ? self->tids->len : 0);
      g_array_append_val (self->tids, tid);
    }
  capsym_scope_apply (self);
}

void
capsym_scope_pick_mark (CapsymScope *self, const char *name)
{
  g_autofree char *previous = g_steal_pointer (&self->mark);

  self->mark = g_strcmp0 (previous, name) != 0 ? g_strdup (name) : NULL;
  capsym_scope_apply (self);
}

void
capsym_scope_clear (CapsymScope *self)
{
  self->from_ns = self->to_ns = 0;
  g_array_set_size (self->tids, 0);
  g_ptr_array_set_size (self->hidden, 0);
  g_clear_pointer (&self->mark, g_free);
  g_clear_pointer (&self->focus, g_free);
  capsym_scope_apply (self);
}

void
capsym_scope_select (CapsymScope *self, CapsymEntry *entry)
{
  if (entry != NULL && capsym_entry_get_kind (entry) == CAPSYM_KIND_PROCESS)
    entry = NULL;
  if (g_set_object (&self->selected, entry))
    g_signal_emit_by_name (self, "selected");
}

void
capsym_scope_show_menu (CapsymScope *self, GtkWidget *widget, double x, double y)
{
  if (self->selected != NULL)
    g_signal_emit_by_name (self, "menu", widget, x, y);
}
