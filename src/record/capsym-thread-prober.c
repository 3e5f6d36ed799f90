/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-thread-prober-private.h"

#include "capture/capsym-writer-private.h"
#include "process/capsym-proc-private.h"
#include "process/capsym-proc-text-private.h"
#include "unwind/capsym-machine-private.h"

#include <fcntl.h>
#include <sys/uio.h>

/* Room for the 64 lines of /proc/PID/stack. */
#define MAX_TEXT_SIZE 8192

struct _CapsymThreadProber
{
  CapsymSession *session;
  CapsymPerfQueue *queue;

  CapsymPerfLayout snapshot_layout;
  CapsymPerfLayout refused_layout;
  gboolean reads_kernel_stacks;
  GHashTable *kernel_names; /* from a name to its jitmap address */
  GByteArray *record;
  CapsymRemoteMemory *memory;
  GArray *script_frames;
  char text[MAX_TEXT_SIZE];
};

CapsymThreadProber *
capsym_thread_prober_new (CapsymSession *session, const CapsymEventAttrs *attrs,
                          CapsymPerfQueue *queue)
{
  CapsymThreadProber *self = g_new0 (CapsymThreadProber, 1);
  const CapsymMachine *machine = capsym_machine_find (attrs->system.machine, FALSE);

  self->session = session;
  self->queue = queue;
  self->snapshot_layout = (CapsymPerfLayout){
    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN
                   | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
    .sample_regs_user = machine != NULL ? 1ULL << machine->perf_numbers[machine->sp]
                                              | 1ULL << machine->perf_numbers[machine->pc]
                                        : 0,
    .event_id = CAPSYM_MAX_EVENTS,
    .role = CAPSYM_ROLE_SNAPSHOT,
  };
  self->refused_layout = self->snapshot_layout;
  self->refused_layout.omits_user_frames = TRUE;
  self->reads_kernel_stacks = capsym_event_attrs_sample_kernel (attrs);
  self->kernel_names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->record = g_byte_array_new ();
  self->memory = capsym_remote_memory_new ();
  self->script_frames = g_array_new (FALSE, FALSE, sizeof (CapsymScriptFrame));
  return self;
}

void
capsym_thread_prober_free (CapsymThreadProber *self)
{
  g_hash_table_unref (self->kernel_names);
  g_byte_array_unref (self->record);
  capsym_remote_memory_free (self->memory);
  g_array_unref (self->script_frames);
  g_free (self);
}

/* One read() only: the kernel does all the work again for a second. NULL with errno. */
static char *
read_thread_file (CapsymThreadProber *self, gint32 pid, gint32 tid, const char *name)
{
  g_snprintf (self->text, sizeof self->text, "/proc/%d/task/%d/%s", pid, tid, name);

  capsym_autofd int fd = open (self->text, O_RDONLY | O_CLOEXEC);
  const gssize size = fd >= 0 ? read (fd, self->text, sizeof self->text - 1) : -1;

  if (size < 0)
    return NULL;
  self->text[size] = '\0';
  return self->text;
}

static void
put (CapsymThreadProber *self, guint64 number)
{
  g_byte_array_append (self->record, (const guint8 *)&number, sizeof number);
}

/* Fills in a number that was put at @offset before it was known. */
static void
put_at (CapsymThreadProber *self, guint offset, guint64 number)
{
  memcpy (self->record->data + offset, &number, sizeof number);
}

static void
begin_sample (CapsymThreadProber *self, gint32 pid, gint32 tid)
{
  const struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL };
  const gint32 ids[] = { pid, tid };

  g_byte_array_set_size (self->record, 0);
  g_byte_array_append (self->record, (const guint8 *)&header, sizeof header);
  g_byte_array_append (self->record, (const guint8 *)ids, sizeof ids);
}

void
capsym_thread_prober_read_run_delay (CapsymThreadProber *self, gint32 pid, gint32 tid)
{
  const char *text = read_thread_file (self, pid, tid, "schedstat");
  const char *second = text != NULL ? strchr (text, ' ') : NULL;

  if (second == NULL)
    return;

  const guint64 total_ns = g_ascii_strtoull (second, NULL, 10);
  capsym_perf_queue_push_own (self->queue, CAPSYM_RECORD_RUN_DELAY, capsym_now (), pid, tid,
                              &total_ns, sizeof total_ns);
}

/* /proc gives the kernel's functions by name alone, so they go into the capture's jitmap. */
static void
put_kernel_function (CapsymThreadProber *self, const char *name)
{
  guint64 *address = g_hash_table_lookup (self->kernel_names, name);

  if (address == NULL)
    {
      CapsymWriter *writer = capsym_session_get_writer (self->session);

      address = g_new (guint64, 1);
      *address = capsym_writer_add_jitmap (writer, capsym_writer_get_begin_time (writer), name);
      g_hash_table_insert (self->kernel_names, g_strdup (name), address);
    }
  put (self, *address);
}

static gboolean
put_kernel_stack (CapsymThreadProber *self, gint32 pid, gint32 tid)
{
  char *text = read_thread_file (self, pid, tid, "stack");

  self->reads_kernel_stacks = text != NULL || errno != EACCES;

  g_autoptr (GPtrArray) names = capsym_proc_parse_kernel_stack (text);
  for (guint i = 0; i < names->len; i++)
    put_kernel_function (self, names->pdata[i]);
  return names->len > 0;
}

/* Puts the best that the user may know of where the thread waits in the kernel. */
static void
put_kernel_frames (CapsymThreadProber *self, gint32 pid, gint32 tid, gint64 syscall_number)
{
  if (self->reads_kernel_stacks && put_kernel_stack (self, pid, tid))
    return;

  const char *wchan = read_thread_file (self, pid, tid, "wchan");

  if (wchan != NULL && *wchan != '\0' && *wchan != '0')
    put_kernel_function (self, wchan);
  else if (syscall_number >= 0)
    {
      g_snprintf (self->text, sizeof self->text, "system call %" G_GINT64_FORMAT, syscall_number);
      put_kernel_function (self, self->text);
    }
}

/* Returns the size of the copy, which ends early at the first page that is not mapped. */
static gsize
put_user_state (CapsymThreadProber *self, gint32 tid, const CapsymProcSyscall *syscall,
                gsize copy_size)
{
  put (self, MAX (syscall->sp, syscall->pc) <= G_MAXUINT32 ? PERF_SAMPLE_REGS_ABI_32
                                                           : PERF_SAMPLE_REGS_ABI_64);
  put (self, syscall->sp);
  put (self, syscall->pc);

  const guint offset = self->record->len + sizeof (guint64);
  g_byte_array_set_size (self->record, offset + copy_size);

  const struct iovec local = { self->record->data + offset, copy_size };
  const struct iovec remote = { GSIZE_TO_POINTER (syscall->sp), copy_size };
  const gssize got = process_vm_readv (tid, &local, 1, &remote, 1, 0);
  const gsize size = MAX (got, 0) & ~(gsize)7;

  g_byte_array_set_size (self->record, offset + size);
  put_at (self, offset - sizeof (guint64), size);
  put (self, size);
  return size;
}

static gboolean
is_zombie (CapsymThreadProber *self, gint32 pid, gint32 tid)
{
  const char state = *capsym_proc_find_field (read_thread_file (self, pid, tid, "stat"), ") ");
  return state == 'Z' || state == 'X' || state == '\0';
}

/* Anyone may read a thread's state. */
static gboolean
is_runnable (CapsymThreadProber *self, gint32 pid, gint32 tid)
{
  return *capsym_proc_find_field (read_thread_file (self, pid, tid, "stat"), ") ") == 'R';
}

CapsymSnapshotResult
capsym_thread_prober_take_snapshot (CapsymThreadProber *self, gint32 pid, gint32 tid,
                                    gsize copy_size)
{
  const gint64 start = capsym_now ();
  const char *text = read_thread_file (self, pid, tid, "syscall");
  const gboolean is_refused = text == NULL || self->snapshot_layout.sample_regs_user == 0;
  CapsymProcSyscall syscall = { -1 };

  if (text != NULL ? !capsym_proc_parse_syscall (text, &syscall) : is_runnable (self, pid, tid))
    return CAPSYM_SNAPSHOT_RUNNING;
  if (syscall.pc == 0 && is_zombie (self, pid, tid))
    return CAPSYM_SNAPSHOT_GONE;

  begin_sample (self, pid, tid);

  const guint period_offset = self->record->len, chain_offset = period_offset + sizeof (guint64);
  gsize size = 0;

  put (self, 0);
  put (self, 0);
  put (self, CAPSYM_MARKER_KERNEL);
  put_kernel_frames (self, pid, tid, syscall.number);
  put_at (self, chain_offset, (self->record->len - chain_offset) / sizeof (guint64) - 1);
  if (!is_refused && syscall.pc != 0)
    size = put_user_state (self, tid, &syscall, copy_size);
  else
    {
      put (self, PERF_SAMPLE_REGS_ABI_NONE);
      put (self, 0);
    }

  GArray *frames = self->script_frames;
  const gboolean has_script
      = size > 0
        && capsym_interpreters_read_stack (self->session->interpreters, pid, tid, self->memory,
                                           capsym_session_get_writer (self->session), frames)
        && frames->len > 0;
  const gint64 end = capsym_now ();

  put_at (self, period_offset, end - start);
  if (has_script)
    capsym_perf_queue_push_own (self->queue, CAPSYM_RECORD_SCRIPT_FRAMES, end - 1, pid, tid,
                                frames->data, frames->len * sizeof (CapsymScriptFrame));
  capsym_perf_queue_push (self->queue, end, self->record->data, self->record->len,
                          is_refused ? &self->refused_layout : &self->snapshot_layout);
  return text == NULL        ? CAPSYM_SNAPSHOT_REFUSED
         : size == copy_size ? CAPSYM_SNAPSHOT_FULL
                             : CAPSYM_SNAPSHOT_TAKEN;
}
