/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/jvm/capsym-jvm-attach-private.h"

#include "base/capsym-io-private.h"
#include "process/capsym-proc-private.h"
#include "process/capsym-proc-text-private.h"
#include "runtimes/jvm/capsym-jvm-options-private.h"

#include <fcntl.h>
#include <gio/gunixsocketaddress.h>
#include <signal.h>

/* How long a JVM may take to listen: one that runs, and one that is still starting. */
#define RUNNING_TIMEOUT_NS (5 * CAPSYM_NS_PER_SECOND)
#define STARTING_TIMEOUT_NS (60 * CAPSYM_NS_PER_SECOND)

#define ANSWER_TIMEOUT_SECONDS 30
#define LAST_ANSWER_TIMEOUT_SECONDS 3
#define MAX_ANSWER_SIZE 4096

int
capsym_jvm_create_file (const CapsymRuntimeProcess *process, const char *name)
{
  capsym_autofd int fd
      = openat (process->tmp_fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

  if (fd < 0 || process->uid == geteuid () || fchown (fd, process->uid, -1) == 0)
    return g_steal_fd (&fd);
  unlinkat (process->tmp_fd, name, 0);
  errno = EPERM;
  return -1;
}

static char *
dup_socket_name (const CapsymRuntimeProcess *process)
{
  return g_strdup_printf (".java_pid%d", process->own_pid);
}

/* Anyone may put a socket or a link into /tmp, so the listener must be the process itself. */
static GSocket *
connect_to (const CapsymRuntimeProcess *process, guint timeout_seconds, GError **error)
{
  g_autofree char *name = dup_socket_name (process);
  capsym_autofd int path_fd = openat (process->tmp_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (path_fd < 0)
    {
      capsym_set_errno_clause (error, errno);
      return NULL;
    }

  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", path_fd);
  g_autoptr (GSocketAddress) address = g_unix_socket_address_new (path);
  g_autoptr (GSocket) socket
      = g_socket_new (G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_DEFAULT, error);
  if (socket == NULL)
    return NULL;

  g_socket_set_timeout (socket, timeout_seconds);
  g_autoptr (GCredentials) peer = g_socket_connect (socket, address, NULL, error)
                                      ? g_socket_get_credentials (socket, error)
                                      : NULL;
  if (peer != NULL && g_credentials_get_unix_pid (peer, NULL) == process->pid)
    return g_steal_pointer (&socket);
  if (peer != NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_ADDRESS_IN_USE,
                         _ ("another process listens on its attach socket"));
  return NULL;
}

/* A request is the protocol's version, a command and three arguments, each with a NUL. The answer
 * starts with a line that is 0 for success. */
char *
capsym_jvm_ask (const CapsymRuntimeProcess *process, const char *command, const char *first,
                const char *second, const char *third, GError **error)
{
  const char *const words[] = { "1", command, first, second, third };
  GCancellable *stop
      = g_cancellable_is_cancelled (process->context->stop) ? NULL : process->context->stop;
  g_autoptr (GSocket) socket = connect_to (
      process, stop != NULL ? ANSWER_TIMEOUT_SECONDS : LAST_ANSWER_TIMEOUT_SECONDS, error);
  if (socket == NULL)
    return NULL;

  g_autoptr (GIOStream) stream
      = G_IO_STREAM (g_socket_connection_factory_create_connection (socket));
  g_autoptr (GString) request = g_string_new (NULL);
  char answer[MAX_ANSWER_SIZE + 1] = "";
  gsize size;

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    g_string_append_c (g_string_append (request, words[i] != NULL ? words[i] : ""), '\0');
  if (!g_output_stream_write_all (g_io_stream_get_output_stream (stream), request->str,
                                  request->len, NULL, stop, error)
      || !g_input_stream_read_all (g_io_stream_get_input_stream (stream), answer, MAX_ANSWER_SIZE,
                                   &size, stop, error))
    return NULL;
  if (g_str_has_prefix (answer, "0\n"))
    return g_strdup (answer + 2);

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("it refused capsym’s request"));
  return NULL;
}

gboolean
capsym_jvm_has_flag (const CapsymRuntimeProcess *process, const char *flag)
{
  g_autofree char *answer = capsym_jvm_ask (process, "printflag", flag, NULL, NULL, NULL);
  return answer != NULL && g_str_has_prefix (answer, "-XX:+");
}

static gboolean
has_thread (gint32 pid, const char *name)
{
  g_autoptr (GArray) tids = capsym_proc_list_threads (pid);

  for (guint i = 0; i < tids->len; i++)
    {
      g_autofree char *found
          = capsym_read_text ("/proc/%d/task/%d/comm", pid, g_array_index (tids, gint32, i));
      if (g_strcmp0 (found, name) == 0)
        return TRUE;
    }
  return FALSE;
}

/* SIGQUIT ends a process that does not handle it, and means other things to a program that has only
 * loaded the library, or to OpenJ9. Only HotSpot has these two threads, and with -Xrs, which leaves
 * the signal alone, it lacks the second. A stopped JVM would get the signal too late. */
static gboolean
handles_sigquit (gint32 pid)
{
  g_autofree char *status = capsym_read_text ("/proc/%d/status", pid);
  const guint64 caught
      = g_ascii_strtoull (capsym_proc_find_field (status, "\nSigCgt:\t"), NULL, 16);

  return *capsym_proc_find_field (status, "\nState:\t") != 'T' && (caught & 1U << (SIGQUIT - 1))
         && has_thread (pid, "VM Thread") && has_thread (pid, "Signal Dispatch");
}

static gboolean
is_listening (const CapsymRuntimeProcess *process)
{
  g_autoptr (GSocket) socket = connect_to (process, 1, NULL);
  return socket != NULL;
}

static gboolean
fail (GError **error, GIOErrorEnum code, const char *clause)
{
  g_set_error_literal (error, G_IO_ERROR, code, clause);
  return FALSE;
}

/* A JVM that finds the file @trigger starts to listen at SIGQUIT, and does not print its threads.
 */
static gboolean
wait_for_listener (const CapsymRuntimeProcess *process, const char *trigger, int *trigger_fd,
                   GError **error)
{
  const gboolean needs_signal = !capsym_jvm_was_given (process, "StartAttachListener");
  const gint64 start = capsym_now ();
  const gint64 timeout_ns
      = process->role == CAPSYM_ROLE_NAMED ? RUNNING_TIMEOUT_NS : STARTING_TIMEOUT_NS;

  while (!is_listening (process))
    {
      const gint64 waited_ns = capsym_now () - start;

      if (*trigger_fd < 0 && needs_signal && handles_sigquit (process->pid))
        {
          if (capsym_jvm_was_given (process, "DisableAttachMechanism"))
            return fail (error, G_IO_ERROR_NOT_SUPPORTED, _ ("attaching is disabled"));
          if ((*trigger_fd = capsym_jvm_create_file (process, trigger)) < 0
              || kill (process->pid, SIGQUIT) != 0)
            return fail (error, G_IO_ERROR_FAILED, g_strerror (errno));
        }
      if (waited_ns > timeout_ns)
        return fail (error, G_IO_ERROR_TIMED_OUT, _ ("it does not accept attach requests"));
      if (!capsym_runtime_process_wait (process, 2 + waited_ns / CAPSYM_NS_PER_MS / 16))
        return fail (error, G_IO_ERROR_CANCELLED, _ ("it does not accept attach requests"));
    }
  return TRUE;
}

gboolean
capsym_jvm_attach (CapsymRuntimeProcess *process, GError **error)
{
  g_autofree char *trigger = g_strdup_printf (".attach_pid%d", process->own_pid);
  g_autofree char *socket = dup_socket_name (process);
  capsym_autofd int trigger_fd = -1;

  if (capsym_jvm_was_given (process, "DisableAttachMechanism"))
    return fail (error, G_IO_ERROR_NOT_SUPPORTED, _ ("attaching is disabled"));

  /* The JVM removes its socket, unless it is killed. */
  capsym_litter_add (process->litter, process->tmp_fd, socket, CAPSYM_SWEEP_AFTER_EXIT);
  const gboolean listens = wait_for_listener (process, trigger, &trigger_fd, error);
  if (trigger_fd >= 0)
    unlinkat (process->tmp_fd, trigger, 0);
  return listens;
}
