/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/jvm/capsym-jvm-agent-private.h"

#include "base/capsym-io-private.h"
#include "resolve/jit/capsym-jit-name-private.h"
#include "runtimes/jvm/capsym-jvm-attach-private.h"

#include <sys/file.h>

#if HAVE_JVMTI
#include "runtimes/jvm/agent/capsym-agent-resource.h"
#endif

/* A JVM listens before it is ready for an agent. The waits double from the first to the last. */
#define FIRST_WAIT_MS 4
#define LAST_WAIT_MS 2048

static GBytes *
dup_agent (void)
{
#if HAVE_JVMTI
  return g_resource_lookup_data (capsym_agent_get_resource (), "/org/capsym/capsym-agent.so",
                                 G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
#else
  return NULL;
#endif
}

/* Returns its name, or NULL with errno. A JVM keeps a library for good, but knows it again by its
 * path, so that is the same for each recording. */
static char *
write_agent (const CapsymRuntimeProcess *process, GBytes *agent)
{
  g_autofree char *checksum = g_compute_checksum_for_bytes (G_CHECKSUM_SHA256, agent);
  const char *const tags[] = { checksum, process->context->id };

  for (gsize i = 0; i < G_N_ELEMENTS (tags); i++)
    {
      g_autofree char *name
          = g_strdup_printf ("capsym-agent-%d-%.8s.so", process->own_pid, tags[i]);
      capsym_autofd int fd = capsym_jvm_create_file (process, name);

      if (fd >= 0
          && capsym_write_at (fd, g_bytes_get_data (agent, NULL), g_bytes_get_size (agent), 0))
        return g_steal_pointer (&name);
      if (fd >= 0)
        unlinkat (process->tmp_fd, name, 0);
    }
  return NULL;
}

/* JVMs differ in how they answer, so success is that the agent has begun its file. */
static gboolean
load (const CapsymRuntimeProcess *process, const char *agent_name, const char *dump_name,
      int dump_fd)
{
  const gboolean is_exact = capsym_jvm_has_flag (process, "DebugNonSafepoints");
  g_autofree char *path = g_strconcat ("/tmp/", agent_name, NULL);
  g_autofree char *options = g_strconcat (is_exact ? "+" : "-", "/tmp/", dump_name, NULL);

  for (guint wait_ms = FIRST_WAIT_MS;; wait_ms *= 2)
    {
      g_autofree char *answer = capsym_jvm_ask (process, "load", path, "true", options, NULL);

      if (lseek (dump_fd, 0, SEEK_END) > 0)
        return TRUE;
      if (process->role == CAPSYM_ROLE_NAMED || wait_ms > LAST_WAIT_MS || answer == NULL
          || strstr (answer, "was not loaded") != NULL
          || !capsym_runtime_process_wait (process, wait_ms))
        return FALSE;
    }
}

CapsymFile *
capsym_jvm_agent_start (CapsymRuntimeProcess *process, GError **error)
{
  g_autoptr (GBytes) agent = dup_agent ();
  if (agent == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           _ ("capsym was built without its JVM agent"));
      return NULL;
    }

  g_autofree char *dump_name
      = g_strdup_printf ("capsym-jit-%d-%s.dump", process->own_pid, process->context->id);
  capsym_autofd int dump_fd = capsym_jvm_create_file (process, dump_name);
  g_autofree char *agent_name = dump_fd >= 0 && flock (dump_fd, LOCK_EX | LOCK_NB) == 0
                                    ? write_agent (process, agent)
                                    : NULL;
  const gboolean is_loaded = agent_name != NULL && load (process, agent_name, dump_name, dump_fd);

  if (agent_name == NULL)
    capsym_set_errno_clause (error, errno);
  else if (!is_loaded)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                         _ ("it did not load capsym’s agent"));
  if (agent_name != NULL)
    unlinkat (process->tmp_fd, agent_name, 0);
  if (dump_fd >= 0)
    unlinkat (process->tmp_fd, dump_name, 0);
  return is_loaded ? capsym_file_new_take_fd (g_steal_fd (&dump_fd), CAPSYM_JVM_PATH) : NULL;
}

void
capsym_jvm_agent_stop (const CapsymFile *jitdump)
{
  flock (jitdump->fd, LOCK_UN);
}
