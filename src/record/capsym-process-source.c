/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-process-source.h"

#include "capture/capsym-writer-private.h"
#include "process/capsym-proc-private.h"
#include "record/capsym-running-process-private.h"
#include "record/capsym-session-member-private.h"
#include "record/capsym-source-private.h"

struct _CapsymProcessSource
{
  GObject parent_instance;

  CapsymSessionLink link;
  GArray *pids;
};

static void capsym_process_source_iface_init (CapsymSourceInterface *iface);
static void capsym_process_source_member_init (CapsymSessionMemberInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymProcessSource, capsym_process_source, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE,
                                                      capsym_process_source_iface_init)
                                   G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SESSION_MEMBER,
                                                          capsym_process_source_member_init))

static void
start (CapsymSource *source)
{
  const CapsymProcessSource *self = CAPSYM_PROCESS_SOURCE (source);
  if (!capsym_source_require_writer (source, self->link.writer))
    return;

  CapsymSession *session = capsym_session_link_ensure (&self->link);
  g_autoptr (GArray) pids = self->pids->len > 0 || session->cgroup != NULL
                                ? g_array_ref (self->pids)
                                : capsym_proc_list_processes ();

  /* These frames get the capture's begin time, so that the kernel's records override them. */
  const gint64 time = capsym_writer_get_begin_time (capsym_session_get_writer (session));
  session->has_process_source = TRUE;
  capsym_session_embed (session, "/proc/cpuinfo", time);
  capsym_session_embed (session, "/proc/mounts", time);
  capsym_session_embed (session, "/proc/self/mountinfo", time);
  for (guint i = 0; i < pids->len; i++)
    {
      const gint32 pid = g_array_index (pids, gint32, i);

      /* Until its exec, the command has the recorder's own maps and name. */
      if (pid == session->command_pid && self->pids->len > 0)
        capsym_session_embed_mountinfo (session, pid, time);
      else
        capsym_describe_running_process (session, pid, time);
    }
}

static void
set_writer (CapsymSource *source, CapsymWriter *writer)
{
  g_set_object (&CAPSYM_PROCESS_SOURCE (source)->link.writer, writer);
}

static void
add_pid (CapsymSource *source, gint32 pid)
{
  g_array_append_val (CAPSYM_PROCESS_SOURCE (source)->pids, pid);
}

static CapsymSessionLink *
get_link (CapsymSessionMember *member)
{
  return &CAPSYM_PROCESS_SOURCE (member)->link;
}

static void
capsym_process_source_member_init (CapsymSessionMemberInterface *iface)
{
  iface->get_link = get_link;
}

static void
capsym_process_source_iface_init (CapsymSourceInterface *iface)
{
  iface->set_writer = set_writer;
  iface->add_pid = add_pid;
  iface->start = start;
}

static void
capsym_process_source_finalize (GObject *object)
{
  CapsymProcessSource *self = CAPSYM_PROCESS_SOURCE (object);

  capsym_session_link_clear (&self->link);
  g_array_unref (self->pids);
  G_OBJECT_CLASS (capsym_process_source_parent_class)->finalize (object);
}

static void
capsym_process_source_class_init (CapsymProcessSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_process_source_finalize;
}

static void
capsym_process_source_init (CapsymProcessSource *self)
{
  self->pids = g_array_new (FALSE, FALSE, sizeof (gint32));
}

CapsymProcessSource *
capsym_process_source_new (void)
{
  return g_object_new (CAPSYM_TYPE_PROCESS_SOURCE, NULL);
}
