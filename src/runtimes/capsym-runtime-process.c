/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/capsym-runtime-process-private.h"

#include "base/capsym-io-private.h"
#include "files/capsym-root-private.h"
#include "process/capsym-map-kind-private.h"
#include "process/capsym-proc-private.h"
#include "process/capsym-proc-text-private.h"
#include "runtimes/capsym-launch-private.h"

#include <fcntl.h>
#include <sys/syscall.h>

#define FIRST_WAIT_MS 2
#define LONGEST_WAIT_MS 1000

static char **
read_strings (gint32 pid, const char *name)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, name);
  g_autoptr (GStrvBuilder) strings = g_strv_builder_new ();
  g_autofree char *text = NULL;
  gsize length = 0;

  g_file_get_contents (path, &text, &length, NULL);
  for (gsize at = 0; at < length; at += strlen (text + at) + 1)
    g_strv_builder_add (strings, text + at);
  return g_strv_builder_end (strings);
}

CapsymRuntimeProcess *
capsym_runtime_process_new (const CapsymRuntimeContext *context, gint32 pid, gint64 time,
                            gboolean is_named)
{
  CapsymRuntimeProcess *self = g_new0 (CapsymRuntimeProcess, 1);
  capsym_autofd int root_fd = capsym_root_open_for_pid (pid);
  g_autofree char *status = capsym_read_text ("/proc/%d/status", pid);
  g_autofree char *cwd = g_strdup_printf ("/proc/%d/cwd", pid);
  const gint32 own_pid = (gint32)capsym_proc_find_number (status, "\nNSpid:\t", G_MAXUINT);

  self->context = context;
  self->pid = pid;
  self->own_pid = own_pid != 0 ? own_pid : pid;
  self->uid = capsym_proc_find_number (status, "\nUid:\t", 1);
  self->time = time;
  self->tmp_fd = root_fd >= 0 ? capsym_root_locate (root_fd, "/tmp") : -1;
  self->cwd_fd = capsym_root_open (cwd);
  self->pid_fd = (int)syscall (SYS_pidfd_open, pid, 0);
  self->litter = capsym_litter_new (self->uid, context->start_wall_ns);

  /* In this order, so that a process that counts as launched has all of the above. */
  self->argv = read_strings (pid, "cmdline");
  self->environment = read_strings (pid, "environ");
  if (is_named)
    self->role = CAPSYM_ROLE_NAMED;
  else if (g_str_equal (capsym_runtime_process_getenv (self, CAPSYM_RECORDING_VARIABLE),
                        context->id))
    self->role = CAPSYM_ROLE_LAUNCHED;
  return self;
}

void
capsym_runtime_process_let_go (CapsymRuntimeProcess *self)
{
  capsym_close (&self->tmp_fd);
  capsym_close (&self->cwd_fd);
  capsym_litter_forget (self->litter);
}

void
capsym_runtime_process_free (CapsymRuntimeProcess *self)
{
  capsym_runtime_process_let_go (self);
  g_strfreev (self->argv);
  g_strfreev (self->environment);
  capsym_close (&self->pid_fd);
  capsym_litter_free (self->litter);
  g_free (self);
}

const char *
capsym_runtime_process_getenv (const CapsymRuntimeProcess *self, const char *variable)
{
  const char *value = g_environ_getenv (self->environment, variable);
  return value != NULL ? value : "";
}

gboolean
capsym_runtime_process_has_ended (const CapsymRuntimeProcess *self)
{
  return self->pid_fd >= 0 ? g_poll (&(GPollFD){ self->pid_fd, G_IO_IN }, 1, 0) > 0
                           : !capsym_proc_is_running (self->pid);
}

gboolean
capsym_runtime_process_wait (const CapsymRuntimeProcess *self, guint duration_ms)
{
  GPollFD ends[]
      = { { self->pid_fd, G_IO_IN }, { g_cancellable_get_fd (self->context->stop), G_IO_IN } };

  g_poll (ends, G_N_ELEMENTS (ends), (int)duration_ms);
  g_cancellable_release_fd (self->context->stop);
  return !g_cancellable_is_cancelled (self->context->stop)
         && !capsym_runtime_process_has_ended (self);
}

void
capsym_runtime_process_set_frame_pointers (const CapsymRuntimeProcess *self, gboolean has_them)
{
  capsym_generated_code_set_frame_pointers (self->context->generated_code, self->pid, self->time,
                                            has_them);
}

gboolean
capsym_runtime_process_names_its_code (const CapsymRuntimeProcess *self)
{
  g_autoptr (CapsymFile) perf_map = capsym_perf_map_open (
      self->tmp_fd, self->own_pid, self->uid, capsym_proc_get_start_wall_ns (self->pid), NULL);
  g_autofree char *text = capsym_read_text ("/proc/%d/maps", self->pid);
  g_autoptr (GArray) maps = capsym_proc_parse_maps (text, self->pid, self->time);

  for (guint i = 0; i < maps->len; i++)
    if (capsym_map_get_kind (&g_array_index (maps, CapsymProcMap, i).map) == CAPSYM_MAP_JITDUMP)
      return TRUE;
  return perf_map != NULL;
}

void
capsym_runtime_process_warn (const CapsymRuntimeProcess *self, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  self->context->warn (format, self->role == CAPSYM_ROLE_NAMED ? self->pid : 0, message,
                       self->context->user_data);
}

static void
take_file (CapsymRuntimeProcess *self, int folder_fd, const char *name, gboolean is_jitdump)
{
  CapsymJitFiles *files = self->context->jit_files;
  gboolean goes_on = TRUE;

  for (guint wait_ms = FIRST_WAIT_MS;
       !capsym_jit_files_hold (files, self->pid, is_jitdump) && goes_on;
       wait_ms = MIN (2 * wait_ms, LONGEST_WAIT_MS))
    goes_on = capsym_runtime_process_wait (self, wait_ms);
  capsym_litter_add (self->litter, folder_fd, name, CAPSYM_SWEEP_ANY_TIME);
  capsym_litter_sweep (self->litter, FALSE);
}

void
capsym_runtime_process_take_perf_map (CapsymRuntimeProcess *self)
{
  g_autofree char *name = g_strdup_printf ("perf-%d.map", self->own_pid);
  take_file (self, self->tmp_fd, name, FALSE);
}

void
capsym_runtime_process_take_jitdump (CapsymRuntimeProcess *self, int folder_fd)
{
  g_autofree char *name = g_strdup_printf ("jit-%d.dump", self->own_pid);
  take_file (self, folder_fd, name, TRUE);
}
