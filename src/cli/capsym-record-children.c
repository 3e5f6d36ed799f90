/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-record-children-private.h"

#include "process/capsym-proc-private.h"
#include "record/capsym-timer-private.h"

/* The pause doubles after each look, since a server may have thousands of workers. */
#define FIRST_PAUSE_MS 500

/* /proc counts in steps of 10 ms. */
#define MIN_BUSY_NS (50 * CAPSYM_NS_PER_MS)
#define MIN_BUSY_RATIO 4

struct _CapsymChildrenHint
{
  GObject parent_instance;

  GArray *pids; /* the recorded processes, and then their descendants */
  guint n_recorded;
  GArray *first_times_ns; /* gint64: the processor time of each at the start */
  GSource *timer;
  guint pause_ms;
  gboolean was_given;
};

static void capsym_children_hint_iface_init (CapsymSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymChildrenHint, capsym_children_hint, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE,
                                                      capsym_children_hint_iface_init))

static gint64
sum_times (const CapsymChildrenHint *self, guint first, guint end)
{
  gint64 sum_ns = 0;

  for (guint i = first; i < end; i++)
    sum_ns += MAX (capsym_proc_get_processor_time_ns (g_array_index (self->pids, gint32, i))
                       - g_array_index (self->first_times_ns, gint64, i),
                   0);
  return sum_ns;
}

static void
compare_times (CapsymChildrenHint *self)
{
  const gint64 children_ns = sum_times (self, self->n_recorded, self->pids->len);

  self->was_given = children_ns >= MIN_BUSY_NS
                    && children_ns >= MIN_BUSY_RATIO * sum_times (self, 0, self->n_recorded);
  if (self->was_given)
    capsym_source_emit_warning (CAPSYM_SOURCE (self),
                                _ ("Most of the work is done by child processes that were already "
                                   "running; add --children to record them too"));
}

static gboolean
look (gpointer data)
{
  CapsymChildrenHint *self = data;

  g_clear_pointer (&self->timer, capsym_timer_stop);
  compare_times (self);
  self->pause_ms = MIN (self->pause_ms, G_MAXINT / 2) * 2;
  if (!self->was_given)
    self->timer = capsym_timer_start (self->pause_ms, look, self);
  return G_SOURCE_REMOVE;
}

static void
add_pid (CapsymSource *source, gint32 pid)
{
  g_array_append_val (CAPSYM_CHILDREN_HINT (source)->pids, pid);
}

static void
start (CapsymSource *source)
{
  CapsymChildrenHint *self = CAPSYM_CHILDREN_HINT (source);

  self->n_recorded = self->pids->len;
  capsym_proc_add_descendants (self->pids);
  for (guint i = 0; i < self->pids->len; i++)
    {
      const gint64 time_ns
          = capsym_proc_get_processor_time_ns (g_array_index (self->pids, gint32, i));
      g_array_append_val (self->first_times_ns, time_ns);
    }
  if (self->pids->len > self->n_recorded)
    self->timer = capsym_timer_start (self->pause_ms, look, self);
}

static void
stop (CapsymSource *source)
{
  CapsymChildrenHint *self = CAPSYM_CHILDREN_HINT (source);

  if (self->timer != NULL)
    compare_times (self);
  g_clear_pointer (&self->timer, capsym_timer_stop);
  capsym_source_emit_finished (source);
}

static void
capsym_children_hint_iface_init (CapsymSourceInterface *iface)
{
  iface->add_pid = add_pid;
  iface->start = start;
  iface->stop = stop;
}

static void
capsym_children_hint_finalize (GObject *object)
{
  CapsymChildrenHint *self = CAPSYM_CHILDREN_HINT (object);

  g_array_unref (self->pids);
  g_array_unref (self->first_times_ns);
  G_OBJECT_CLASS (capsym_children_hint_parent_class)->finalize (object);
}

static void
capsym_children_hint_class_init (CapsymChildrenHintClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_children_hint_finalize;
}

static void
capsym_children_hint_init (CapsymChildrenHint *self)
{
  self->pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->first_times_ns = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->pause_ms = FIRST_PAUSE_MS;
}

CapsymChildrenHint *
capsym_children_hint_new (void)
{
  return g_object_new (capsym_children_hint_get_type (), NULL);
}

gboolean
capsym_children_hint_was_given (const CapsymChildrenHint *self)
{
  return self->was_given;
}
