#include "perf/live/capsym-event-attrs-private.h"

#include "base/capsym-io-private.h"
#include "perf/live/capsym-event-kind-private.h"
#include "unwind/capsym-machine-private.h"

#include <sys/syscall.h>

/* Not 1000, so that sampling does not fall in step with a program's timers. */
#define DEFAULT_FREQUENCY 999

int
capsym_event_open (const struct perf_event_attr *attr, gint32 tid, int cpu)
{
  return (int)syscall (SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Probes whether the kernel accepts @attr for this thread. Returns FALSE with errno. */
static gboolean
is_accepted (const struct perf_event_attr *attr)
{
  capsym_autofd int fd = capsym_event_open (attr, 0, -1);
  return fd >= 0;
}

static gint64
read_setting (const char *name)
{
  g_autofree char *text = capsym_read_text ("/proc/sys/kernel/%s", name);
  return text != NULL ? g_ascii_strtoll (text, NULL, 10) : 0;
}

gboolean
capsym_event_explain_refusal (int errno_value, gint32 pid, GError **error)
{
  const int paranoid_level = (int)read_setting ("perf_event_paranoid");

  /* Level 2 lets users sample their own programs. A refusal at that level has another cause. */
  const int needed = pid < 0 ? 0 : 2;
  const gboolean is_denied = errno_value == EACCES || errno_value == EPERM;
  const GIOErrorEnum code = is_denied ? G_IO_ERROR_PERMISSION_DENIED : G_IO_ERROR_NOT_SUPPORTED;

  if (is_denied && paranoid_level > needed && geteuid () != 0)
    g_set_error (error, G_IO_ERROR, code,
                 pid < 0
                     ? _ ("Cannot sample the whole system: kernel.perf_event_paranoid is %d; run "
                          "as root, or allow it with “sudo sysctl kernel.perf_event_paranoid=%d”")
                     : _ ("Cannot sample: kernel.perf_event_paranoid is %d; run as root, or allow "
                          "it with “sudo sysctl kernel.perf_event_paranoid=%d”"),
                 paranoid_level, needed);
  else if (is_denied && pid > 0)
    g_set_error (error, G_IO_ERROR, code,
                 _ ("Cannot sample process %d: it is another user's or is protected; run as root"),
                 pid);
  else if (is_denied)
    g_set_error (error, G_IO_ERROR, code,
                 _ ("Cannot sample: perf_event_open is forbidden here (kernel.perf_event_paranoid "
                    "is %d); a container needs CAP_PERFMON and a seccomp profile that allows it"),
                 paranoid_level);
  else if (errno_value == ENOSYS)
    g_set_error_literal (error, G_IO_ERROR, code,
                         _ ("Cannot sample: this kernel or sandbox has no perf_event_open; it "
                            "needs CONFIG_PERF_EVENTS"));
  else if (errno_value == EMFILE)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_TOO_MANY_OPEN_FILES,
                         _ ("Cannot sample this many threads within the limit on open files; raise "
                            "“ulimit -n”, or record the whole system"));
  else
    g_set_error (error, G_IO_ERROR, code, _ ("Cannot sample: perf_event_open failed: %s"),
                 g_strerror (errno_value));
  return FALSE;
}

static struct perf_event_attr
new_attr (guint32 type, guint64 config)
{
  return (struct perf_event_attr){
    .size = sizeof (struct perf_event_attr),
    .type = type,
    .config = config,
    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU,
    .disabled = 1,
    .inherit = 1,
    /* At perf_event_paranoid=2, newer kernels refuse an event that lacks either of these two. */
    .exclude_kernel = 1,
    .exclude_callchain_kernel = 1,
    .exclude_hv = 1,
    .sample_id_all = 1,
    .use_clockid = 1,
    .clockid = CLOCK_MONOTONIC,
    .watermark = 1,
  };
}

static gboolean
choose_tracking_attr (CapsymPerfEvents *self, GError **error)
{
  struct perf_event_attr *attr = &self->tracking_attr;

  *attr = new_attr (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;

  /* Wakes the reader for each record. `wakeup_events` would not, since it counts only samples. */
  attr->wakeup_watermark = 1;
  if (!is_accepted (attr))
    return capsym_event_explain_refusal (errno, 0, error);

  /* Linux 5.1, 5.12 and 6.0 added these. */
  attr->ksymbol = 1;
  attr->ksymbol = is_accepted (attr);
  attr->build_id = 1;
  attr->build_id = is_accepted (attr);
  attr->read_format = CAPSYM_FORMAT_LOST;
  if (!is_accepted (attr))
    attr->read_format = 0;
  return TRUE;
}

static void
choose_rate (CapsymPerfEvents *self, const CapsymEventKind *kind, guint frequency)
{
  struct perf_event_attr *attr = &self->sample_attr;
  const gint64 max_frequency = read_setting ("perf_event_max_sample_rate");

  /* By default each fault, switch or migration is a sample. Samples have no weight, so at a
   * fixed frequency their number would not say how many there were. */
  attr->freq = frequency != 0 || !kind->is_occurrence;
  attr->sample_freq = !attr->freq ? 1 : frequency != 0 ? frequency : DEFAULT_FREQUENCY;
  if (max_frequency > 0 && attr->sample_freq > (guint64)max_frequency)
    {
      attr->sample_freq = max_frequency;
      g_ptr_array_add (
          self->warnings,
          g_strdup_printf (
              _ ("Sampling at %u Hz, the most that kernel.perf_event_max_sample_rate allows"),
              (guint)max_frequency));
    }
}

/* Returns FALSE with errno. */
static gboolean
try_event (CapsymPerfEvents *self, const CapsymEventKind *kind)
{
  struct perf_event_attr *attr = &self->sample_attr;

  self->event_name = kind->name;
  *attr = new_attr (kind->type, kind->config);
  attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
  attr->read_format = self->tracking_attr.read_format;
  attr->freq = attr->sample_freq = 1;
  attr->exclude_idle = kind->type == PERF_TYPE_SOFTWARE;
  attr->wakeup_watermark = CAPSYM_MIN_SAMPLE_RING_SIZE / 4;
  return is_accepted (attr);
}

static const CapsymEventKind *
choose_event (CapsymPerfEvents *self, const char *name, GError **error)
{
  /* A processor with two kinds of core counts plain "cycles" on one kind only. */
  if (name == NULL)
    name = !g_file_test ("/sys/devices/cpu_atom", G_FILE_TEST_EXISTS)
                   && try_event (self, capsym_event_kind_find ("cycles", NULL))
               ? "cycles"
               : "cpu-clock";

  const CapsymEventKind *kind = capsym_event_kind_find (name, error);
  if (kind == NULL || try_event (self, kind))
    return kind;

  if (kind->type == PERF_TYPE_HARDWARE
      && (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 _ ("Cannot sample %s: this processor or virtual machine has no counter for it; "
                    "cpu-clock and the other software events work anywhere"),
                 kind->name);
  else
    capsym_event_explain_refusal (errno, 0, error);
  return NULL;
}

static void
ask_for_stacks (CapsymPerfEvents *self, guint stack_size)
{
  struct perf_event_attr attr = self->sample_attr;

  attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = capsym_machine_get_perf_mask (self->system.machine);
  attr.sample_stack_user = (stack_size + 7) & ~7U;
  if (attr.sample_regs_user != 0 && is_accepted (&attr))
    self->sample_attr = attr;
  else
    g_ptr_array_add (
        self->warnings,
        g_strdup_printf (
            _ ("Following frame pointers, since stacks cannot be unwound on this %s kernel"),
            self->system.machine));
}

static gboolean
choose_sample_attr (CapsymPerfEvents *self, const CapsymPerfEventsRequest *request, GError **error)
{
  struct perf_event_attr *attr = &self->sample_attr;
  const CapsymEventKind *kind = choose_event (self, request->event, error);
  if (kind == NULL)
    return FALSE;

  choose_rate (self, kind, request->frequency);
  if (request->n_pages > 0)
    attr->wakeup_watermark
        = MIN (attr->wakeup_watermark, request->n_pages * sysconf (_SC_PAGESIZE) / 4);
  if (request->stack_size > 0)
    ask_for_stacks (self, request->stack_size);

  attr->exclude_kernel = attr->exclude_callchain_kernel = 0;
  if (kind->is_kernel_only && !is_accepted (attr))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                   _ ("Cannot sample %s, which happen in the kernel; run as root, or allow it with "
                      "“sudo sysctl kernel.perf_event_paranoid=1”"),
                   kind->name);
      return FALSE;
    }
  if (!is_accepted (attr))
    {
      attr->exclude_kernel = attr->exclude_callchain_kernel = 1;
      g_ptr_array_add (self->warnings,
                       g_strdup (_ ("Sampling user space only; for the kernel too, run as root or "
                                    "“sudo sysctl kernel.perf_event_paranoid=1”")));
    }
  return TRUE;
}

gboolean
capsym_perf_events_choose_attrs (CapsymPerfEvents *self, const CapsymPerfEventsRequest *request,
                                 GError **error)
{
  return choose_tracking_attr (self, error) && choose_sample_attr (self, request, error);
}
