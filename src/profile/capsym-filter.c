#include "profile/capsym-filter-private.h"

#include "base/capsym-text-private.h"
#include "profile/capsym-entry-private.h"

G_DEFINE_FINAL_TYPE (CapsymFilter, capsym_filter, G_TYPE_OBJECT)

static void
capsym_filter_init (CapsymFilter *self)
{
  self->pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->tids = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->comms = g_ptr_array_new_with_free_func (g_free);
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
  g_free (self->event);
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
capsym_filter_copy (const CapsymFilter *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  CapsymFilter *copy = capsym_filter_new ();

  g_array_append_vals (copy->pids, self->pids->data, self->pids->len);
  g_array_append_vals (copy->tids, self->tids->data, self->tids->len);
  for (guint i = 0; i < self->comms->len; i++)
    capsym_filter_add_comm (copy, self->comms->pdata[i]);
  capsym_filter_set_time_range (copy, self->from_ns, self->to_ns);
  copy->inlines = self->inlines;
  copy->kernel = self->kernel;
  copy->native = self->native;
  copy->weight = self->weight;
  copy->event = g_strdup (self->event);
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
  self->kernel = kernel;
}

void
capsym_filter_set_native (CapsymFilter *self, gboolean native)
{
  g_return_if_fail (CAPSYM_IS_FILTER (self));
  self->native = native;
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

/* Stand-ins such as `(cut)` are of no known kind, and always stay. */
gboolean
capsym_filter_hides_module (const CapsymFilter *self, const CapsymModule *module)
{
  if (capsym_kind_of_module (module) == CAPSYM_KIND_KERNEL)
    return !self->kernel || !self->native;
  return !self->native && module->kind != CAPSYM_MODULE_JIT
         && module->kind != CAPSYM_MODULE_UNKNOWN;
}

/* How much of @weight lies in the first @ns of a span of @duration_ns. */
static guint64
weigh_until (guint64 weight, guint64 duration_ns, gint64 ns)
{
  if (ns <= 0 || (guint64)ns >= duration_ns)
    return ns <= 0 ? 0 : weight;
  return MIN ((guint64)((double)weight / (double)duration_ns * (double)ns + 0.5), weight);
}

gboolean
capsym_filter_clip (const CapsymFilter *self, gint64 begin_time, CapsymSample *sample)
{
  if (self->from_ns == G_MININT64 && self->to_ns == G_MAXINT64)
    return TRUE;

  const guint64 duration_ns = MAX (sample->duration_ns, 1);
  const gint64 start_ns = capsym_time_between (begin_time, sample->time);
  const gint64 from_ns = MAX (capsym_time_between (start_ns, self->from_ns), 0);
  const gint64 to_ns
      = self->to_ns == G_MAXINT64 ? G_MAXINT64 : capsym_time_between (start_ns, self->to_ns);

  if (to_ns <= from_ns || from_ns >= (gint64)duration_ns)
    return FALSE;
  sample->weight = weigh_until (sample->weight, duration_ns, to_ns)
                   - weigh_until (sample->weight, duration_ns, from_ns);
  sample->time = capsym_time_add (sample->time, from_ns);
  sample->duration_ns = MIN (sample->duration_ns, (guint64)to_ns) - from_ns;
  return TRUE;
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
    {
      g_autofree char *quoted = g_shell_quote (self->comms->pdata[i]);

      g_string_append_printf (text, " --comm %s", quoted);
    }
  if (self->from_ns != G_MININT64 || self->to_ns != G_MAXINT64)
    {
      append_seconds (g_string_append (text, " --time "), self->from_ns);
      append_seconds (g_string_append_c (text, ','), self->to_ns);
    }
  if (self->inlines)
    g_string_append (text, " --inlines");
  if (!self->kernel)
    g_string_append (text, " --no-kernel");
  if (!self->native)
    g_string_append (text, " --no-native");
  return g_strchug (g_string_free (text, FALSE));
}
