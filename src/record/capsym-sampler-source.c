/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-sampler-source.h"

#include "capture/capsym-stack-ends-private.h"
#include "record/capsym-sampling-notes-private.h"
#include "record/capsym-sampling-warnings-private.h"
#include "record/capsym-session-member-private.h"
#include "record/capsym-source-private.h"

#define DEFAULT_STACK_SIZE (16 * 1024)
#define MIN_STACKS_TO_JUDGE 20
#define KERNEL_WATCH_INTERVAL_NS (500 * CAPSYM_NS_PER_MS)

struct _CapsymSamplerSource
{
  GObject parent_instance;

  char *event;
  guint frequency;
  CapsymUnwind unwind;
  guint stack_size;
  gboolean is_constructed;
  gboolean has_stack_size; /* it is not just the default */
  gboolean joins;
  gboolean records_waits;
  gboolean records_data;
  guint n_pages;
  GArray *pids;
  CapsymSessionLink link;
  CapsymSession *session; /* from prepare to stop, while the ring reader borrows it */
  CapsymPerfEvents *events;
  CapsymRingReader *ring_reader;
  GSource *decoding_starter;
  CapsymPerfTotals decoded;
  guint64 running_ns;
  guint copied_size;
};

enum
{
  PROP_EVENT = 1,
  PROP_FREQUENCY,
  PROP_UNWIND,
  PROP_STACK_SIZE,
  PROP_BUFFER_SIZE,
  PROP_JOIN_STACKS,
  PROP_WAITS,
  PROP_DATA,
};

static void capsym_sampler_source_iface_init (CapsymSourceInterface *iface);
static void capsym_sampler_source_member_init (CapsymSessionMemberInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymSamplerSource, capsym_sampler_source, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE,
                                                      capsym_sampler_source_iface_init)
                                   G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SESSION_MEMBER,
                                                          capsym_sampler_source_member_init))

static void
set_writer (CapsymSource *source, CapsymWriter *writer)
{
  CapsymSamplerSource *self = CAPSYM_SAMPLER_SOURCE (source);

  /* From prepare to stop, other threads are using the writer that it has. */
  if (self->session == NULL)
    g_set_object (&self->link.writer, writer);
}

static void
add_pid (CapsymSource *source, gint32 pid)
{
  g_array_append_val (CAPSYM_SAMPLER_SOURCE (source)->pids, pid);
}

static guint
get_copy_size (const CapsymSamplerSource *self)
{
  if (self->unwind == CAPSYM_UNWIND_FP)
    return 0;
  return self->unwind == CAPSYM_UNWIND_AUTO && !self->has_stack_size ? CAPSYM_MAX_STACK_SIZE
                                                                     : self->stack_size;
}

static const char *
get_unwind_keyword (CapsymUnwind unwind)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (CAPSYM_TYPE_UNWIND);
  return g_enum_get_value (values, unwind)->value_nick;
}

static void
fail_out_of_order (CapsymSource *source)
{
  g_autoptr (GError) error = g_error_new_literal (
      G_IO_ERROR, G_IO_ERROR_FAILED, _ ("A sampler must be prepared once, and then started once"));
  capsym_source_emit_failed (source, error);
}

static void
prepare (CapsymSource *source)
{
  CapsymSamplerSource *self = CAPSYM_SAMPLER_SOURCE (source);
  if (!capsym_source_require_writer (source, self->link.writer))
    return;
  if (self->session != NULL)
    {
      fail_out_of_order (source);
      return;
    }

  CapsymSession *session = self->session = g_object_ref (capsym_session_link_ensure (&self->link));
  g_autoptr (GError) error = NULL;
  const CapsymPerfEventsRequest request
      = { self->event,
          self->frequency,
          self->records_waits,
          self->records_data,
          { get_copy_size (self), self->unwind != CAPSYM_UNWIND_DWARF, .n_pages = self->n_pages },
          self->pids,
          session->command_pid,
          session->with_children,
          session->cgroup };

  session->wants_data_maps |= self->records_data;
  capsym_file_store_start_keeping (session->store);
  self->events = capsym_perf_events_open (&request, &error);
  if (self->events != NULL)
    {
      self->copied_size = capsym_event_attrs_get_copy_size (&self->events->attrs);
      capsym_sampling_notes_begin (self->events, get_unwind_keyword (self->unwind), session);
      self->ring_reader = capsym_ring_reader_new (self->events, session, self->joins, &error);
    }
  if (self->ring_reader == NULL)
    {
      capsym_source_emit_failed (source, error);
      return;
    }

  if (capsym_event_attrs_sample_kernel (&self->events->attrs) && session->kernel_watch == NULL)
    session->kernel_watch = capsym_kernel_watch_new (capsym_session_get_writer (session), "/",
                                                     KERNEL_WATCH_INTERVAL_NS);
  capsym_source_emit_ready (source);
}

static gboolean
start_decoding (gpointer source)
{
  CapsymSamplerSource *self = source;

  capsym_ring_reader_start_decoding (self->ring_reader);
  for (guint i = 0; i < self->events->attrs.warnings->len; i++)
    capsym_source_emit_warning (source, self->events->attrs.warnings->pdata[i]);
  return G_SOURCE_REMOVE;
}

static void
start (CapsymSource *source)
{
  CapsymSamplerSource *self = CAPSYM_SAMPLER_SOURCE (source);

  if (self->ring_reader == NULL || self->decoding_starter != NULL)
    {
      fail_out_of_order (source);
      return;
    }
  capsym_ring_reader_start_sampling (self->ring_reader);

  /* Decoding waits until all sources have started: the process source may be reading /proc. */
  self->decoding_starter = g_idle_source_new ();
  g_source_set_priority (self->decoding_starter, G_PRIORITY_HIGH);
  g_source_set_callback (self->decoding_starter, start_decoding, self, NULL);
  g_source_attach (self->decoding_starter, g_main_context_get_thread_default ());
}

static CapsymRingTotals
shut_down (CapsymSamplerSource *self, GPtrArray *warnings)
{
  CapsymRingTotals totals = { 0 };

  if (self->decoding_starter != NULL)
    g_source_destroy (self->decoding_starter);
  g_clear_pointer (&self->decoding_starter, g_source_unref);
  if (self->ring_reader != NULL)
    {
      totals = capsym_ring_reader_finish (g_steal_pointer (&self->ring_reader));
      capsym_sampling_warnings_add (warnings, &totals);
      g_ptr_array_extend_and_steal (
          warnings, capsym_interpreters_report_problems (
                        self->session->interpreters, capsym_session_get_writer (self->session)));
      capsym_sampling_notes_end (self->events, &totals, capsym_session_get_writer (self->session),
                                 warnings);

      if (self->session->kernel_watch != NULL)
        capsym_kernel_watch_finish (self->session->kernel_watch);
    }
  g_clear_pointer (&self->events, capsym_perf_events_free);
  g_clear_object (&self->session);
  return totals;
}

static void
stop (CapsymSource *source)
{
  CapsymSamplerSource *self = CAPSYM_SAMPLER_SOURCE (source);
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);
  const CapsymRingTotals totals = shut_down (self, warnings);

  self->decoded = totals.decoded.stacks;
  self->running_ns = totals.running_ns;
  for (guint i = 0; i < warnings->len; i++)
    capsym_source_emit_warning (source, warnings->pdata[i]);
  capsym_source_emit_finished (source);
}

static CapsymSessionLink *
get_link (CapsymSessionMember *member)
{
  return &CAPSYM_SAMPLER_SOURCE (member)->link;
}

static void
capsym_sampler_source_member_init (CapsymSessionMemberInterface *iface)
{
  iface->get_link = get_link;
}

static void
capsym_sampler_source_iface_init (CapsymSourceInterface *iface)
{
  iface->set_writer = set_writer;
  iface->add_pid = add_pid;
  iface->prepare = prepare;
  iface->start = start;
  iface->stop = stop;
}

static void
capsym_sampler_source_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  const CapsymSamplerSource *self = CAPSYM_SAMPLER_SOURCE (object);

  switch (id)
    {
    case PROP_EVENT:
      g_value_set_string (value, self->event);
      break;
    case PROP_FREQUENCY:
      g_value_set_uint (value, self->frequency);
      break;
    case PROP_UNWIND:
      g_value_set_enum (value, self->unwind);
      break;
    case PROP_STACK_SIZE:
      g_value_set_uint (value, self->stack_size);
      break;
    case PROP_WAITS:
      g_value_set_boolean (value, self->records_waits);
      break;
    case PROP_DATA:
      g_value_set_boolean (value, self->records_data);
      break;
    case PROP_JOIN_STACKS:
      g_value_set_boolean (value, self->joins);
      break;
    case PROP_BUFFER_SIZE:
      g_value_set_uint (value, self->n_pages);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
capsym_sampler_source_set_property (GObject *object, guint id, const GValue *value,
                                    GParamSpec *pspec)
{
  CapsymSamplerSource *self = CAPSYM_SAMPLER_SOURCE (object);

  switch (id)
    {
    case PROP_EVENT:
      g_free (self->event);
      self->event = g_value_dup_string (value);
      break;
    case PROP_FREQUENCY:
      self->frequency = g_value_get_uint (value);
      break;
    case PROP_UNWIND:
      self->unwind = g_value_get_enum (value);
      break;
    case PROP_STACK_SIZE:
      self->stack_size = g_value_get_uint (value);
      self->has_stack_size = self->is_constructed || self->stack_size != DEFAULT_STACK_SIZE;
      break;
    case PROP_WAITS:
      self->records_waits = g_value_get_boolean (value);
      break;
    case PROP_DATA:
      self->records_data = g_value_get_boolean (value);
      break;
    case PROP_JOIN_STACKS:
      self->joins = g_value_get_boolean (value);
      break;
    case PROP_BUFFER_SIZE:
      self->n_pages = g_value_get_uint (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
capsym_sampler_source_constructed (GObject *object)
{
  G_OBJECT_CLASS (capsym_sampler_source_parent_class)->constructed (object);
  CAPSYM_SAMPLER_SOURCE (object)->is_constructed = TRUE;
}

static void
capsym_sampler_source_finalize (GObject *object)
{
  CapsymSamplerSource *self = CAPSYM_SAMPLER_SOURCE (object);
  g_autoptr (GPtrArray) unheard = g_ptr_array_new_with_free_func (g_free);

  shut_down (self, unheard);
  g_free (self->event);
  g_array_unref (self->pids);
  capsym_session_link_clear (&self->link);
  G_OBJECT_CLASS (capsym_sampler_source_parent_class)->finalize (object);
}

static void
capsym_sampler_source_class_init (CapsymSamplerSourceClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS;

  object_class->get_property = capsym_sampler_source_get_property;
  object_class->set_property = capsym_sampler_source_set_property;
  object_class->constructed = capsym_sampler_source_constructed;
  object_class->finalize = capsym_sampler_source_finalize;

  /**
   * CapsymSamplerSource:event:
   *
   * What to sample, by perf's names: a common one such as `page-faults`, a tracepoint such as
   * `sched:sched_switch`, a raw code such as `r01c2`, or a PMU's event such as `cpu/mem-loads/`.
   * Several are separated by commas, and Sysprof shows the first. If %NULL, it is `cycles` where
   * the processor counts them, else `cpu-clock`.
   */
  g_object_class_install_property (object_class, PROP_EVENT,
                                   g_param_spec_string ("event", NULL, NULL, NULL, flags));

  /**
   * CapsymSamplerSource:frequency:
   *
   * Samples for each second that a thread runs. If 0, it is 999; but then every fault, context
   * switch, migration or tracepoint is a sample, where that is the event.
   */
  g_object_class_install_property (
      object_class, PROP_FREQUENCY,
      g_param_spec_uint ("frequency", NULL, NULL, 0, G_MAXINT, 0, flags));

  /**
   * CapsymSamplerSource:unwind:
   *
   * How a program's callers are found.
   */
  g_object_class_install_property (
      object_class, PROP_UNWIND,
      g_param_spec_enum ("unwind", NULL, NULL, CAPSYM_TYPE_UNWIND, CAPSYM_UNWIND_FP, flags));

  /**
   * CapsymSamplerSource:stack-size:
   *
   * The bytes of stack that %CAPSYM_UNWIND_DWARF copies for each sample. Callers beyond them are
   * inferred from earlier samples or found by frame pointers. %CAPSYM_UNWIND_AUTO copies at most
   * this much, and as much as the kernel allows unless it is set.
   */
  g_object_class_install_property (object_class, PROP_STACK_SIZE,
                                   g_param_spec_uint ("stack-size", NULL, NULL, 1,
                                                      CAPSYM_MAX_STACK_SIZE, DEFAULT_STACK_SIZE,
                                                      flags));

  /**
   * CapsymSamplerSource:buffer-size:
   *
   * The pages of each processor's sample buffer, rounded up to a power of two; or 0 to choose.
   */
  g_object_class_install_property (
      object_class, PROP_BUFFER_SIZE,
      g_param_spec_uint ("buffer-size", NULL, NULL, 0, CAPSYM_MAX_RING_PAGES, 0, flags));

  /**
   * CapsymSamplerSource:join-stacks:
   *
   * Whether the outer part of a cut stack is inferred from earlier stacks of its thread.
   *
   * Since: 0.2
   */
  g_object_class_install_property (object_class, PROP_JOIN_STACKS,
                                   g_param_spec_boolean ("join-stacks", NULL, NULL, TRUE, flags));

  /**
   * CapsymSamplerSource:waits:
   *
   * Whether to record also when and where threads are blocked or ready. The capture gets the
   * events `running`, `ready` and `wait`, which a profile can show together as `wall`.
   *
   * Since: 0.2
   */
  g_object_class_install_property (object_class, PROP_WAITS,
                                   g_param_spec_boolean ("waits", NULL, NULL, FALSE, flags));

  /**
   * CapsymSamplerSource:data:
   *
   * Whether to record the address in memory that each sample touched, for
   * %CAPSYM_GROUPING_VARIABLE. The default event is then `page-faults`.
   *
   * Since: 0.2
   */
  g_object_class_install_property (object_class, PROP_DATA,
                                   g_param_spec_boolean ("data", NULL, NULL, FALSE, flags));
}

static void
capsym_sampler_source_init (CapsymSamplerSource *self)
{
  self->pids = g_array_new (FALSE, FALSE, sizeof (gint32));
}

CapsymSamplerSource *
capsym_sampler_source_new (void)
{
  return g_object_new (CAPSYM_TYPE_SAMPLER_SOURCE, NULL);
}

gboolean
capsym_sampler_source_lacked_frame_pointers (CapsymSamplerSource *self)
{
  g_return_val_if_fail (CAPSYM_IS_SAMPLER_SOURCE (self), FALSE);

  const guint64 n_judged = self->decoded.n_whole + self->decoded.n_joined + self->decoded.n_cut;
  return self->unwind == CAPSYM_UNWIND_FP && n_judged >= MIN_STACKS_TO_JUDGE
         && self->decoded.n_cut > n_judged / 2;
}

char *
capsym_sampler_source_dup_cut_summary (CapsymSamplerSource *self)
{
  g_return_val_if_fail (CAPSYM_IS_SAMPLER_SOURCE (self), NULL);

  const CapsymStackEnds ends = { { [CAPSYM_STACK_END_WHOLE] = self->decoded.n_whole,
                                   [CAPSYM_STACK_END_JOINED] = self->decoded.n_joined,
                                   [CAPSYM_STACK_END_CUT] = self->decoded.n_cut } };
  return capsym_stack_ends_dup_warning (
      &ends, &(CapsymOrigin){ .unwind = (char *)get_unwind_keyword (self->unwind),
                              .stack_size = self->copied_size });
}

guint64
capsym_sampler_source_get_running_time (CapsymSamplerSource *self)
{
  g_return_val_if_fail (CAPSYM_IS_SAMPLER_SOURCE (self), 0);
  return self->running_ns;
}
