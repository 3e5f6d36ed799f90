/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-counter-source.h"

#include "capture/capsym-writer-private.h"
#include "record/capsym-source-private.h"
#include "record/capsym-system-counters-private.h"
#include "record/capsym-timer-private.h"

typedef struct
{
  void (*read) (CapsymSystemCounters *system);
  guint interval_ms;
} Kind;

static const Kind kinds[] = {
  [CAPSYM_COUNTER_CPU] = { capsym_system_counters_read_cpu, 100 },
  [CAPSYM_COUNTER_MEMORY] = { capsym_system_counters_read_memory, 100 },
  [CAPSYM_COUNTER_DISK] = { capsym_system_counters_read_disk, 200 },
  [CAPSYM_COUNTER_NETWORK] = { capsym_system_counters_read_network, 200 },
};

struct _CapsymCounterSource
{
  GObject parent_instance;

  const Kind *kind;
  CapsymWriter *writer;
  CapsymSystemCounters system;
  GSource *timer;
};

static void capsym_counter_source_iface_init (CapsymSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymCounterSource, capsym_counter_source, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE,
                                                      capsym_counter_source_iface_init))

static void
set_writer (CapsymSource *source, CapsymWriter *writer)
{
  CapsymCounterSource *self = CAPSYM_COUNTER_SOURCE (source);

  /* From start to stop, the counters borrow the writer that it has. */
  if (self->timer == NULL)
    g_set_object (&self->writer, writer);
}

static gboolean
take_reading (gpointer source)
{
  CapsymCounterSource *self = source;

  self->kind->read (&self->system);
  capsym_counter_writer_commit (self->system.counters, capsym_now ());
  return G_SOURCE_CONTINUE;
}

static void
start (CapsymSource *source)
{
  CapsymCounterSource *self = CAPSYM_COUNTER_SOURCE (source);

  if (!capsym_source_require_writer (source, self->writer) || self->timer != NULL)
    return;
  capsym_system_counters_clear (&self->system);
  capsym_system_counters_init (&self->system, self->writer);
  take_reading (self);
  self->timer = capsym_timer_start (self->kind->interval_ms, take_reading, self);
}

static void
stop (CapsymSource *source)
{
  CapsymCounterSource *self = CAPSYM_COUNTER_SOURCE (source);

  if (self->timer != NULL)
    take_reading (self);
  g_clear_pointer (&self->timer, capsym_timer_stop);
  capsym_source_emit_finished (source);
}

static void
capsym_counter_source_iface_init (CapsymSourceInterface *iface)
{
  iface->set_writer = set_writer;
  iface->start = start;
  iface->stop = stop;
}

static void
capsym_counter_source_finalize (GObject *object)
{
  CapsymCounterSource *self = CAPSYM_COUNTER_SOURCE (object);

  g_clear_pointer (&self->timer, capsym_timer_stop);
  capsym_system_counters_clear (&self->system);
  g_clear_object (&self->writer);
  G_OBJECT_CLASS (capsym_counter_source_parent_class)->finalize (object);
}

static void
capsym_counter_source_class_init (CapsymCounterSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_counter_source_finalize;
}

static void
capsym_counter_source_init (CapsymCounterSource *self)
{
  self->kind = &kinds[CAPSYM_COUNTER_CPU];
}

CapsymCounterSource *
capsym_counter_source_new (CapsymCounterKind kind)
{
  g_return_val_if_fail (kind < G_N_ELEMENTS (kinds), NULL);

  CapsymCounterSource *self = g_object_new (CAPSYM_TYPE_COUNTER_SOURCE, NULL);
  self->kind = &kinds[kind];
  return self;
}
