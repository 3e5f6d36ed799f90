#include "record/capsym-sampler-source.h"

#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "record/capsym-ring-reader-private.h"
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
  guint n_pages;
  GArray *pids;
  CapsymSessionLink link;
  CapsymSession *session; /* from prepare to stop, while the ring reader borrows it */
  CapsymPerfEvents *events;
  CapsymRingReader *ring_reader;
  GSource *decoding_starter;
  CapsymPerfTotals decoded;
};

enum
{
  PROP_EVENT = 1,
  PROP_FREQUENCY,
  PROP_UNWIND,
  PROP_STACK_SIZE,
  PROP_BUFFER_SIZE,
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

static void
describe_sampling (const CapsymSamplerSource *self)
{
  const struct perf_event_attr *attr = &self->events->sample_attr;
  g_auto (CapsymOrigin) origin
      = { .event = g_strdup (self->events->event_name),
          .frequency = attr->freq ? attr->sample_freq : 0,
          .period = attr->freq ? 0 : attr->sample_period,
          .unwind = g_strdup (attr->sample_stack_user > 0 ? "dwarf" : "fp") };
  CapsymWriter *writer = capsym_session_get_writer (self->session);

  capsym_origin_write (&origin, writer, capsym_writer_get_begin_time (writer));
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
  const CapsymPerfEventsRequest request = {
    self->event,   self->frequency, self->unwind == CAPSYM_UNWIND_DWARF ? self->stack_size : 0,
    self->n_pages, self->pids,      session->command_pid
  };

  if (self->unwind == CAPSYM_UNWIND_DWARF)
    capsym_file_store_start_keeping (session->store);
  self->events = capsym_perf_events_open (&request, &error);
  self->ring_reader
      = self->events != NULL ? capsym_ring_reader_new (self->events, session, &error) : NULL;
  if (self->ring_reader == NULL)
    {
      capsym_source_emit_failed (source, error);
      return;
    }

  describe_sampling (self);
  if (!self->events->sample_attr.exclude_kernel && session->kernel_watch == NULL)
    session->kernel_watch = capsym_kernel_watch_new (capsym_session_get_writer (session), "/",
                                                     KERNEL_WATCH_INTERVAL_NS);
  capsym_source_emit_ready (source);
}

static gboolean
start_decoding (gpointer source)
{
  CapsymSamplerSource *self = source;

  capsym_ring_reader_start_decoding (self->ring_reader);
  for (guint i = 0; i < self->events->warnings->len; i++)
    capsym_source_emit_warning (source, self->events->warnings->pdata[i]);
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
  capsym_perf_events_enable (self->events);

  /* Decoding waits until all sources have started: the process source may be reading /proc. */
  self->decoding_starter = g_idle_source_new ();
  g_source_set_priority (self->decoding_starter, G_PRIORITY_HIGH);
  g_source_set_callback (self->decoding_starter, start_decoding, self, NULL);
  g_source_attach (self->decoding_starter, g_main_context_get_thread_default ());
}

static CapsymRingTotals
shut_down (CapsymSamplerSource *self)
{
  CapsymRingTotals totals = { 0 };

  if (self->decoding_starter != NULL)
    g_source_destroy (self->decoding_starter);
  g_clear_pointer (&self->decoding_starter, g_source_unref);
  if (self->ring_reader != NULL)
    {
      capsym_perf_events_disable (self->events);
      totals = capsym_ring_reader_finish (g_steal_pointer (&self->ring_reader));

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
  const CapsymRingTotals totals = shut_down (self);

  self->decoded = totals.decoded;
  if (totals.n_not_unwound > 0)
    {
      g_autofree char *message
          = g_strdup_printf (g_dngettext (GETTEXT_PACKAGE,
                                          "%lu stack follows frame pointers because unwinding fell "
                                          "behind; sample less often or copy less stack",
                                          "%lu stacks follow frame pointers because unwinding fell "
                                          "behind; sample less often or copy less stack",
                                          totals.n_not_unwound),
                             (gulong)totals.n_not_unwound);
      capsym_source_emit_warning (source, message);
    }
  if (totals.n_lost > 0)
    {
      g_autofree char *message
          = g_strdup_printf (g_dngettext (GETTEXT_PACKAGE,
                                          "%lu sample or event was lost because a buffer was full; "
                                          "sample less often or with larger buffers",
                                          "%lu samples or events were lost because a buffer was "
                                          "full; sample less often or with larger buffers",
                                          totals.n_lost),
                             (gulong)totals.n_lost);
      capsym_source_emit_warning (source, message);
    }
  if (totals.n_gaps > 0)
    capsym_source_emit_warning (source,
                                _ ("Code was mapped faster than could be followed, so the samples "
                                   "of those moments have no names; use larger buffers"));
  if (totals.n_throttles > 0)
    capsym_source_emit_warning (
        source,
        _ ("The kernel paused sampling at times because it cost too much; sample less often"));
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
      break;
    case PROP_BUFFER_SIZE:
      self->n_pages = g_value_get_uint (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
capsym_sampler_source_finalize (GObject *object)
{
  CapsymSamplerSource *self = CAPSYM_SAMPLER_SOURCE (object);

  shut_down (self);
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
  object_class->finalize = capsym_sampler_source_finalize;

  /**
   * CapsymSamplerSource:event:
   *
   * What to sample, by one of perf's common names such as `page-faults`. If %NULL, it is `cycles`
   * where the processor counts them, else `cpu-clock`.
   */
  g_object_class_install_property (object_class, PROP_EVENT,
                                   g_param_spec_string ("event", NULL, NULL, NULL, flags));

  /**
   * CapsymSamplerSource:frequency:
   *
   * Samples for each second that a thread runs. If 0, it is 999; but then every fault, context
   * switch or migration is a sample, where that is the event.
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
   * found only where they have frame pointers.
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
  return self->unwind == CAPSYM_UNWIND_FP && self->decoded.n_user_stacks >= MIN_STACKS_TO_JUDGE
         && self->decoded.n_short_stacks > self->decoded.n_user_stacks / 2;
}
