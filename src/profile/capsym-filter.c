/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-filter-private.h"

#include "base/capsym-text-private.h"
#include "profile/capsym-entry-private.h"
#include "profile/capsym-lookup-private.h"

G_DEFINE_FINAL_TYPE (CapsymFilter, capsym_filter, G_TYPE_OBJECT)

static void
capsym_filter_init (CapsymFilter *self)
{
  self->pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->tids = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->comms = g_ptr_array_new_with_free_func (g_free);
  self->hidden = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  self->from_ns = G_MININT64;
  self->to_ns = G_MAXINT64;
  self->kernel = TRUE;
  self->native = TRUE;
}

static void
capsym_filter_finalize (GObject *object)
{
  CapsymFilter *self = CAPSYM_FILTER (object);

  g_array_unref (self->pids);
  g_array_unref (self->tids);
  g_ptr_array_unref (self->comms);
  g_ptr_array_unref (self->hidden);
  g_clear_pointer (&self->mark_spans, g_array_unref);
  g_free (self->event);
  g_free (self->mark);
  g_free (self->focus);
  G_OBJECT_CLASS (capsym_filter_parent_class)->finalize (object);
}

static void
capsym_filter_class_init (CapsymFilterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_filter_finalize;
}

CapsymFilter *
capsym_filter_new (void)
{
  return g_object_new (CAPSYM_TYPE_FILTER, NULL);
}

CapsymFilter *
capsym_filter_copy_for_all_samples (const CapsymFilter *self)
{
  CapsymFilter *copy = capsym_filter_new ();

  for (guint i = 0; i < self->hidden->len; i++)
    capsym_filter_add_hidden (copy, self->hidden->pdata[i]);
  copy->inlines = self->inlines;
  copy->kernel = self->kernel;
  copy->native = self->native;
  copy->weight = self->weight;
  copy->event = g_strdup (self->event);
  return copy;
}

gboolean
capsym_filter_shows_same_frames (const CapsymFilter *self, const CapsymFilter *other)
{
  return self->inlines == other->inlines && self->kernel == other->kernel
         && self->native == other->native
         && g_strv_equal ((const char *const *)self->hidden->pdata,
                          (const char *const *)other->hidden->pdata);
}

CapsymFilter *
capsym_filter_copy (const CapsymFilter *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  CapsymFilter *copy = capsym_filter_copy_for_all_samples (self);

  g_array_append_vals (copy->pids, self->pids->data, self->pids->len);
  g_array_append_vals (copy->tids, self->tids->data, self->tids->len);
  for (guint i = 0; i < self->comms->len; i++)
    capsym_filter_add_comm (copy, self->comms->pdata[i]);
  capsym_filter_set_time_range (copy, self->from_ns, self->to_ns);
  capsym_filter_set_mark (copy, self->mark, self->n_slowest);
  capsym_filter_set_focus (copy, self->focus);
  copy->mark_spans = self->mark_spans != NULL ? g_array_ref (self->mark_spans) : NULL;
  return copy;
}

void
capsym_filter_add_pid (CapsymFilter *self, gint32 pid)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));
  g_array_append_val (self->pids, pid);
}

void
capsym_filter_add_tid (CapsymFilter *self, gint32 tid)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));
  g_array_append_val (self->tids, tid);
}

void
capsym_filter_add_comm (CapsymFilter *self, const char *name)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self) && name != NULL);
  g_ptr_array_add (self->comms, capsym_text_dup_printable (name));
}

void
capsym_filter_set_time_range (CapsymFilter *self, gint64 from_ns, gint64 to_ns)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));
  self->from_ns = from_ns;
  self->to_ns = to_ns;
}

static void
set_printable (char **field, const char *text)
{
  g_free (*field);
  *field = text != NULL ? capsym_text_dup_printable (text) : NULL;
}

void
capsym_filter_set_mark (CapsymFilter *self, const char *name, guint n_slowest)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));
  set_printable (&self->mark, name);
  self->n_slowest = name != NULL ? n_slowest : 0;
}

void
capsym_filter_set_focus (CapsymFilter *self, const char *name)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));
  set_printable (&self->focus, name);
}

void
capsym_filter_add_hidden (CapsymFilter *self, const char *name)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self) && name != NULL);
  g_ptr_array_add (self->hidden, capsym_text_dup_printable (name));
}

void
capsym_filter_set_inlines (CapsymFilter *self, gboolean inlines)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));
  self->inlines = inlines != FALSE;
}

void
capsym_filter_set_kernel (CapsymFilter *self, gboolean kernel)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));
  self->kernel = kernel != FALSE;
}

void
capsym_filter_set_native (CapsymFilter *self, gboolean native)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));
  self->native = native != FALSE;
}

void
capsym_filter_set_weight (CapsymFilter *self, CapsymWeight weight)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self) && weight <= CAPSYM_WEIGHT_EVENTS);
  self->weight = weight;
}

void
capsym_filter_set_event (CapsymFilter *self, const char *name)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));

  g_free (self->event);
  self->event = g_strdup (name);
}

static gboolean
takes_id (const GArray *ids, gint32 id)
{
  for (guint i = 0; i < ids->len; i++)
    if (g_array_index (ids, gint32, i) == id)
      return TRUE;
  return ids->len == 0;
}

gboolean
capsym_filter_takes_thread (const CapsymFilter *self, gint32 pid, gint32 tid,
                            const char *process_name, const char *thread_name)
{
  gboolean takes_name = self->comms->len == 0;

  for (guint i = 0; i < self->comms->len; i++)
    takes_name |= g_strcmp0 (self->comms->pdata[i], process_name) == 0
                  || g_strcmp0 (self->comms->pdata[i], thread_name) == 0;
  return takes_name && takes_id (self->pids, pid) && takes_id (self->tids, tid);
}

/* Between parentheses, `*` is C++'s pointer and no pattern. */
static gboolean
is_named_by (const char *given, const char *name, const CapsymModule *module)
{
  if (strchr (given, '(') != NULL)
    return g_str_equal (name, given);
  return capsym_name_matches (name, given) || g_str_equal (module->path, given)
         || capsym_name_matches (capsym_path_get_name (module->path), given);
}

gboolean
capsym_filter_hides (const CapsymFilter *self, const char *name, const CapsymModule *module)
{
  /* Stand-ins such as `(cut)` are of no known kind, and always stay. */
  if (module->kind == CAPSYM_MODULE_UNKNOWN || module->kind == CAPSYM_MODULE_DATA)
    return FALSE;
  for (guint i = 0; i < self->hidden->len; i++)
    if (is_named_by (self->hidden->pdata[i], name, module))
      return TRUE;
  if (capsym_kind_of_module (module) == CAPSYM_KIND_KERNEL)
    return !self->kernel || !self->native;
  return !self->native && module->kind != CAPSYM_MODULE_JIT;
}

gboolean
capsym_filter_is_focus (const CapsymFilter *self, const char *name, const CapsymModule *module)
{
  return self->focus != NULL && is_named_by (self->focus, name, module);
}

static void
append_name (GString *text, const char *option, const char *name)
{
  g_autofree char *quoted = name != NULL ? g_shell_quote (name) : NULL;

  if (quoted != NULL)
    g_string_append_printf (text, " %s %s", option, quoted);
}

static void
append_ids (GString *text, const char *option, const GArray *ids)
{
  for (guint i = 0; i < ids->len; i++)
    g_string_append_printf (text, "%s%d", i == 0 ? option : ",", g_array_index (ids, gint32, i));
}

static void
append_seconds (GString *text, gint64 ns)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (ns != G_MININT64 && ns != G_MAXINT64)
    g_string_append (
        text, g_ascii_formatd (number, sizeof number, "%.15g", (double)ns / CAPSYM_NS_PER_SECOND));
}

char *
capsym_filter_dup_text (const CapsymFilter *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  GString *text = g_string_new (NULL);

  append_ids (text, " --pid ", self->pids);
  append_ids (text, " --tid ", self->tids);
  for (guint i = 0; i < self->comms->len; i++)
    append_name (text, "--comm", self->comms->pdata[i]);
  if (self->from_ns != G_MININT64 || self->to_ns != G_MAXINT64)
    {
      append_seconds (g_string_append (text, " --time "), self->from_ns);
      append_seconds (g_string_append_c (text, ','), self->to_ns);
    }
  append_name (text, "--mark", self->mark);
  if (self->n_slowest > 0)
    g_string_append_printf (text, " --slowest %u", self->n_slowest);
  append_name (text, "--focus", self->focus);
  for (guint i = 0; i < self->hidden->len; i++)
    append_name (text, "--hide", self->hidden->pdata[i]);
  if (self->inlines)
    g_string_append (text, " --inlines");
  if (!self->kernel)
    g_string_append (text, " --no-kernel");
  if (!self->native)
    g_string_append (text, " --no-native");
  return g_strchug (g_string_free (text, FALSE));
}
