/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/worker/capsym-worker-private.h"

#include "base/capsym-clause-private.h"
#include "base/worker/capsym-worker-spawn-private.h"

#include <signal.h>
#include <sys/wait.h>

/* A longer step of the clock means that we were stopped, or busy ourselves. */
#define MAX_COUNTED_STEP_NS CAPSYM_NS_PER_SECOND

typedef enum
{
  UNTRIED,
  WITH_WORKERS,
  WITHOUT_BY_CHOICE,
  WITHOUT_PROGRAM,
} Mode;

struct _CapsymWorker
{
  pid_t pid; /* or 0 */
  CapsymChannel channel;
  int lifeline_fd;
  CapsymTaskContext context; /* for tasks that run in this process */

  /* Of the current call. */
  CapsymCall *call;
  gint64 first_processor_ns; /* -1 until it has first had to wait */
  gint64 last_check_time;
  gint64 waited_ns;
  gboolean is_overdue;
};

static gint mode;

/* Short calls never come here, and so cost no look at a clock. */
static gboolean
keeps_waiting (gpointer data)
{
  CapsymWorker *self = data;
  const gint64 now = capsym_now ();
  clockid_t clock;
  struct timespec used = { 0 };

  if (clock_getcpuclockid (self->pid, &clock) == 0)
    clock_gettime (clock, &used);
  if (self->first_processor_ns < 0)
    self->first_processor_ns = capsym_timespec_ns (used);
  else
    self->waited_ns += MIN (now - self->last_check_time, MAX_COUNTED_STEP_NS);
  self->last_check_time = now;
  self->is_overdue = capsym_timespec_ns (used) - self->first_processor_ns > self->call->limit_ns
                     || self->waited_ns / CAPSYM_WORKER_WAIT_RATIO > self->call->limit_ns;
  return !self->is_overdue && !g_cancellable_is_cancelled (self->call->cancellable);
}

static void
ask_here (CapsymTaskContext *context, GVariant *question, CapsymMessage *answer)
{
  CapsymCall *call = ((CapsymWorker *)context->ask_data)->call;
  g_autoptr (GVariant) owned = g_variant_ref_sink (question);
  const gboolean is_answered = call->answer (call, owned, answer);

  g_assert (is_answered);
}

CapsymWorker *
capsym_worker_new (void)
{
  CapsymWorker *self = g_new (CapsymWorker, 1);

  *self = (CapsymWorker){ .channel = { -1, .keeps_waiting = keeps_waiting, .user_data = self },
                          .lifeline_fd = -1,
                          .context = { ask_here, self } };
  return self;
}

/* Returns the wait status, which is that of SIGKILL if the host has reaped the process. One that
 * has begun to exit keeps its own status. */
static int
end_process (CapsymWorker *self)
{
  int status = SIGKILL;

  /* As long as it is our child, its pid is not reused. Its group has the demangler's child. */
  if (waitpid (self->pid, &status, WNOHANG) == 0)
    {
      kill (-self->pid, SIGKILL);
      TEMP_FAILURE_RETRY (waitpid (self->pid, &status, 0));
    }
  capsym_close (&self->channel.fd);
  capsym_close (&self->lifeline_fd);
  self->pid = 0;
  return status;
}

void
capsym_worker_free (CapsymWorker *self)
{
  if (self->pid != 0)
    end_process (self);
  g_free (self);
}

static void
explain_end (const CapsymWorker *self, int status, GError **error)
{
  if (g_cancellable_set_error_if_cancelled (self->call->cancellable, error))
    return;
  if (self->is_overdue)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                         N_ ("the worker process reached its time limit"));
  else if (WIFEXITED (status) && WEXITSTATUS (status) == CAPSYM_WORKER_EXIT_OUT_OF_MEMORY)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE,
                         N_ ("the worker process ran out of memory"));
  else
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE,
                         WIFSIGNALED (status) && WTERMSIG (status) == SIGKILL
                             ? N_ ("the worker process was killed")
                             : N_ ("the worker process crashed"));
}

/* Others can bring about a shortage or send a signal, so those must not make us parse their files
 * ourselves. Only a program that has never run, and is missing or exits at once, is a fault of the
 * installation. */
static gboolean
start_process (CapsymWorker *self, GError **error)
{
  const int code = capsym_worker_spawn (&self->pid, &self->channel.fd, &self->lifeline_fd);
  g_auto (CapsymMessage) ready = { 0 };
  CapsymMessageHeader header;

  if (code == 0 && capsym_channel_receive (&self->channel, &header, &ready))
    {
      g_atomic_int_set (&mode, WITH_WORKERS);
      return TRUE;
    }

  const int status = code == 0 ? end_process (self) : 0;
  const gboolean is_shortage = code == EAGAIN || code == ENOMEM || code == EMFILE || code == ENFILE
                               || !WIFEXITED (status)
                               || WEXITSTATUS (status) == CAPSYM_WORKER_EXIT_OUT_OF_MEMORY;

  self->pid = 0;
  if (!is_shortage)
    g_atomic_int_compare_and_exchange (&mode, UNTRIED, WITHOUT_PROGRAM);
  if (g_atomic_int_get (&mode) == WITHOUT_PROGRAM)
    return TRUE;
  if (code != 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_BUSY, "%s: %s",
                 N_ ("no worker process could be started"), capsym_clause_for_errno (code));
  else
    explain_end (self, status, error);
  return FALSE;
}

/* NULL if the worker has died, is overdue or breaks the rules. */
static GVariant *
converse (CapsymWorker *self, CapsymCall *call)
{
  if (!capsym_channel_send (&self->channel, CAPSYM_MESSAGE_REQUEST, call->task->name,
                            &call->request))
    return NULL;
  for (;;)
    {
      g_auto (CapsymMessage) received = { 0 }, answer = { 0 };
      CapsymMessageHeader header;

      if (!capsym_channel_receive (&self->channel, &header, &received))
        return NULL;
      if (header.kind == CAPSYM_MESSAGE_REPLY
          && g_str_equal (g_variant_get_type_string (received.value), call->task->reply_type))
        return g_steal_pointer (&received.value);
      if (header.kind != CAPSYM_MESSAGE_QUESTION || call->answer == NULL || !keeps_waiting (self)
          || !call->answer (call, received.value, &answer)
          || !capsym_channel_send (&self->channel, CAPSYM_MESSAGE_ANSWER, "", &answer))
        return NULL;
    }
}

GVariant *
capsym_worker_call (CapsymWorker *self, CapsymCall *call, GError **error)
{
  self->call = call;
  self->first_processor_ns = -1;
  self->waited_ns = 0;
  self->is_overdue = FALSE;
  if (call->request.errno_value != 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_BUSY,
                           capsym_clause_for_errno (call->request.errno_value));
      return NULL;
    }
  if (self->pid == 0 && g_atomic_int_get (&mode) <= WITH_WORKERS && !start_process (self, error))
    return NULL;
  if (self->pid == 0)
    return g_variant_ref_sink (call->task->run (&self->context, &call->request));

  GVariant *reply = converse (self, call);

  if (reply == NULL)
    explain_end (self, end_process (self), error);
  return reply;
}

char *
capsym_worker_dup_warning (void)
{
  if (g_atomic_int_get (&mode) != WITHOUT_PROGRAM)
    return NULL;

  g_autofree char *shown = g_filename_display_name (capsym_worker_get_program ());

  return g_strdup_printf (_ ("Cannot run the worker program “%s”, so binaries were parsed without "
                             "a sandbox; reinstall capsym"),
                          shown);
}

void
capsym_worker_do_without (void)
{
  g_atomic_int_set (&mode, WITHOUT_BY_CHOICE);
}
