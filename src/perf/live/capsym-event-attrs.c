/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-event-attrs-private.h"

#include "perf/live/capsym-event-open-private.h"
#include "unwind/capsym-machine-private.h"

/* Not 1000, so that sampling does not fall in step with a program's timers. */
#define DEFAULT_FREQUENCY 999

gboolean
capsym_event_attr_is_clock (const struct perf_event_attr *attr)
{
  return attr->type == PERF_TYPE_SOFTWARE
         && (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

void
capsym_event_attr_set_code (struct perf_event_attr *attr, const CapsymEventCode *code)
{
  attr->type = code->type;
  attr->config = code->config[0];
  attr->config1 = code->config[1];
  attr->config2 = code->config[2];
}

CapsymPerfLayout
capsym_event_attr_get_layout (const struct perf_event_attr *attr)
{
  return (CapsymPerfLayout){ .sample_type = attr->sample_type,
                             .sample_regs_user = attr->sample_regs_user,
                             .sample_id_all = TRUE };
}

static gboolean
choose_tracking_attr (struct perf_event_attr *attr, gboolean is_whole_system, GError **error)
{
  *attr = capsym_event_attr_new (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
  attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  if (!capsym_event_is_accepted (attr))
    return capsym_event_explain_refusal (errno, is_whole_system ? -1 : 0, error);

  /* Linux 5.1, 5.12 and 6.0 added these. */
  attr->ksymbol = 1;
  attr->ksymbol = capsym_event_is_accepted (attr);
  attr->build_id = 1;
  attr->build_id = capsym_event_is_accepted (attr);
  attr->read_format |= CAPSYM_FORMAT_LOST;
  if (!capsym_event_is_accepted (attr))
    attr->read_format &= ~(guint64)CAPSYM_FORMAT_LOST;
  return TRUE;
}

static guint
choose_frequency (CapsymEventAttrs *self, guint frequency, gboolean is_used)
{
  const gint64 most = capsym_event_read_setting ("perf_event_max_sample_rate");

  if (frequency == 0)
    frequency = DEFAULT_FREQUENCY;
  if (most <= 0 || frequency <= most || !is_used)
    return frequency;

  g_ptr_array_add (
      self->warnings,
      g_strdup_printf (
          _ ("Sampling at %u Hz, the most that kernel.perf_event_max_sample_rate allows"),
          (guint)most));
  return most;
}

/* Before Linux 6.6, Arm's PMUs are not named in the config; each takes the events of its cores. */
static gboolean
try_without_pmu_type (CapsymEventKind *kind, struct perf_event_attr *attr)
{
  if (attr->type != PERF_TYPE_HARDWARE || attr->config <= PERF_HW_EVENT_MASK)
    return FALSE;

  for (guint i = 0; i < kind->codes->len; i++)
    g_array_index (kind->codes, CapsymEventCode, i).config[0] &= PERF_HW_EVENT_MASK;
  attr->config &= PERF_HW_EVENT_MASK;
  return capsym_event_is_accepted (attr);
}

/* Tries to sample @kind in user space, once a second. Returns FALSE with errno. */
static gboolean
try_event (const CapsymEventAttrs *self, CapsymEventKind *kind, struct perf_event_attr *attr)
{
  *attr = capsym_event_attr_new (0, 0);
  capsym_event_attr_set_code (attr, &g_array_index (kind->codes, CapsymEventCode, 0));
  attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
  attr->read_format = self->tracking.read_format;
  attr->freq = attr->sample_freq = 1;
  attr->precise_ip = kind->precision;
  attr->exclude_idle = attr->type == PERF_TYPE_SOFTWARE;
  return capsym_event_is_accepted (attr) || try_without_pmu_type (kind, attr);
}

static gboolean
explain_unsupported (const CapsymEventKind *kind, int errno_value, GError **error)
{
  const guint32 type = g_array_index (kind->codes, CapsymEventCode, 0).type;

  if (errno_value != ENOENT && errno_value != EOPNOTSUPP && errno_value != ENODEV
      && errno_value != EINVAL)
    return capsym_event_explain_refusal (errno_value, 0, error);

  g_set_error (
      error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
      errno_value != EINVAL && (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_RAW)
          ? _ ("Cannot sample %s: this CPU or virtual machine has no counter for it; software "
               "events such as cpu-clock work anywhere")
          : _ ("Cannot sample %s: the kernel does not know this event, or can only count it"),
      kind->name);
  return FALSE;
}

static void
ask_for_registers (const CapsymEventAttrs *self, struct perf_event_attr *attr)
{
  struct perf_event_attr with_registers = *attr;

  with_registers.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  with_registers.sample_regs_user = capsym_machine_get_perf_mask (self->system.machine);
  if (with_registers.sample_regs_user != 0 && capsym_event_is_accepted (&with_registers))
    *attr = with_registers;
}

/* Returns FALSE if the kernel's side is wanted and not allowed. */
static gboolean
ask_for_kernel (const CapsymEventKind *kind, struct perf_event_attr *attr)
{
  struct perf_event_attr with_kernel = *attr;

  with_kernel.exclude_kernel = with_kernel.exclude_callchain_kernel = 0;
  with_kernel.exclude_user = kind->excludes_user;
  if (kind->excludes_kernel)
    return TRUE;
  if (!capsym_event_is_accepted (&with_kernel))
    return FALSE;
  *attr = with_kernel;
  return TRUE;
}

static gboolean
add_events (CapsymEventAttrs *self, GPtrArray *kinds, guint frequency, GError **error)
{
  gboolean uses_frequency = frequency != 0, lacks_kernel = FALSE;

  for (guint i = 0; i < kinds->len; i++)
    uses_frequency |= !((CapsymEventKind *)kinds->pdata[i])->is_occurrence;

  const guint chosen_frequency = choose_frequency (self, frequency, uses_frequency);

  for (guint i = 0; i < kinds->len; i++)
    {
      g_array_append_vals (self->sampled,
                           &(CapsymSampledEvent){ g_steal_pointer (&kinds->pdata[i]) }, 1);

      CapsymSampledEvent *event = capsym_event_attrs_get (self, i);
      const CapsymEventKind *kind = event->kind;

      if (!try_event (self, event->kind, &event->attr))
        return explain_unsupported (kind, errno, error);

      /* By default each fault, switch or tracepoint is a sample, so that the totals are exact. */
      event->attr.freq = frequency != 0 || !kind->is_occurrence;
      event->attr.sample_freq = event->attr.freq ? chosen_frequency : 1;
      ask_for_registers (self, &event->attr);
      event->layout = capsym_event_attr_get_layout (&event->attr);
      if (ask_for_kernel (kind, &event->attr))
        continue;
      if (kind->is_kernel_only || kind->excludes_user)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                       _ ("Cannot sample %s: this event occurs in the kernel; run as root, or "
                          "allow it with “sudo sysctl kernel.perf_event_paranoid=1”"),
                       kind->name);
          return FALSE;
        }
      lacks_kernel = TRUE;
    }
  if (lacks_kernel)
    g_ptr_array_add (self->warnings,
                     g_strdup (_ ("Sampling user space only; to sample the kernel too, run as root "
                                  "or allow it with “sudo sysctl kernel.perf_event_paranoid=1”")));
  return TRUE;
}

static const char *
choose_default_event (const CapsymEventAttrs *self)
{
  g_autoptr (CapsymEventKind) cycles = capsym_event_kind_parse ("cycles", CAPSYM_PMU_FOLDER, NULL);
  struct perf_event_attr attr;

  return try_event (self, cycles, &attr) ? "cycles" : "cpu-clock";
}

static void
clear_sampled_event (gpointer event)
{
  capsym_event_kind_free (((CapsymSampledEvent *)event)->kind);
}

gboolean
capsym_event_attrs_init (CapsymEventAttrs *self, const char *names, guint frequency,
                         gboolean is_whole_system, GError **error)
{
  uname (&self->system);
  self->warnings = g_ptr_array_new_with_free_func (g_free);
  self->sampled = g_array_new (FALSE, FALSE, sizeof (CapsymSampledEvent));
  g_array_set_clear_func (self->sampled, clear_sampled_event);
  if (!choose_tracking_attr (&self->tracking, is_whole_system, error))
    return FALSE;

  g_autoptr (GPtrArray) kinds = capsym_event_kind_parse_list (
      names != NULL ? names : choose_default_event (self), CAPSYM_PMU_FOLDER, error);
  return kinds != NULL && add_events (self, kinds, frequency, error);
}

void
capsym_event_attrs_add_data (CapsymEventAttrs *self)
{
  self->tracking.mmap_data = 1;
  for (guint i = 0; i < self->sampled->len; i++)
    {
      CapsymSampledEvent *event = capsym_event_attrs_get (self, i);

      event->attr.sample_type |= PERF_SAMPLE_ADDR;
      event->layout.sample_type = event->attr.sample_type;
    }
}

static gboolean
measures_running_time (const struct perf_event_attr *attr)
{
  return capsym_event_attr_is_clock (attr)
         || (attr->type == PERF_TYPE_HARDWARE
             && (attr->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_CPU_CYCLES);
}

void
capsym_event_attrs_add_waits (CapsymEventAttrs *self)
{
  CapsymSampledEvent *first = capsym_event_attrs_get (self, 0);
  struct perf_event_attr attr
      = capsym_event_attr_new (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);

  self->records_waits = TRUE;
  first->attr.context_switch = 1;
  for (guint i = 0; i < self->sampled->len && self->running_period_ns == 0; i++)
    {
      CapsymSampledEvent *event = capsym_event_attrs_get (self, i);

      if (!measures_running_time (&event->attr))
        continue;
      event->layout.role = CAPSYM_ROLE_PROCESSOR;
      self->running_period_ns = CAPSYM_NS_PER_SECOND / (gint64)event->attr.sample_freq;
    }

  attr.sample_type = first->attr.sample_type;
  attr.sample_regs_user = first->attr.sample_regs_user;
  attr.sample_period = attr.exclude_idle = 1;
  attr.exclude_kernel = attr.exclude_callchain_kernel = 0;
  self->may_sample_switches
      = capsym_event_attrs_sample_kernel (self) && capsym_event_is_accepted (&attr);
  self->switches
      = (CapsymSampledEvent){ .attr = attr, .layout = capsym_event_attr_get_layout (&attr) };
  self->switches.layout.event_id = CAPSYM_MAX_EVENTS;
  self->switches.layout.role = CAPSYM_ROLE_SWITCH;
}

void
capsym_event_attrs_clear (CapsymEventAttrs *self)
{
  g_clear_pointer (&self->sampled, g_array_unref);
  g_clear_pointer (&self->warnings, g_ptr_array_unref);
}

gboolean
capsym_event_attrs_sample_kernel (const CapsymEventAttrs *self)
{
  for (guint i = 0; i < self->sampled->len; i++)
    if (!capsym_event_attrs_get (self, i)->attr.exclude_kernel)
      return TRUE;
  return FALSE;
}
