/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A JVM is asked for its names while it runs: through the agent or, failing that, for perf maps. */
#include "base/capsym-text-private.h"
#include "resolve/jit/capsym-jit-name-private.h"
#include "runtimes/capsym-runtime-private.h"
#include "runtimes/jvm/capsym-jvm-agent-private.h"
#include "runtimes/jvm/capsym-jvm-attach-private.h"
#include "runtimes/jvm/capsym-jvm-options-private.h"

#include <fcntl.h>

/* Each perf map is the whole list of that moment. The waits between them double. */
#define FIRST_WAIT_MS 100
#define LONGEST_WAIT_MS 60000

typedef struct
{
  CapsymFile *jitdump; /* the agent's, or NULL if perf maps are used */
} Jvm;

static gboolean
recognise (const CapsymMap *map)
{
  return g_str_has_prefix (capsym_path_get_name (map->path), "libjvm.so");
}

static void
notice (CapsymRuntimeProcess *process)
{
  capsym_runtime_process_set_frame_pointers (
      process, capsym_jvm_was_given (process, "PreserveFramePointer"));
}

/* Java 17 and later write one on request, always to the same name. A file that is there already is
 * somebody else's, and stays. */
static gboolean
fetch_perf_map (const CapsymRuntimeProcess *process)
{
  g_autofree char *name = g_strdup_printf ("perf-%d.map", process->own_pid);
  if (faccessat (process->tmp_fd, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
    return FALSE;

  const gint64 wall_ns = capsym_clock_ns (CLOCK_REALTIME);
  g_autofree char *answer = capsym_jvm_ask (process, "jcmd", "Compiler.perfmap", NULL, NULL, NULL);
  g_autoptr (CapsymFile) file
      = capsym_perf_map_open (process->tmp_fd, process->own_pid, process->uid, wall_ns, NULL);
  if (file == NULL)
    return FALSE;

  unlinkat (process->tmp_fd, name, 0);
  g_free (file->path);
  file->path = g_strdup (CAPSYM_JVM_PATH);
  capsym_jit_files_add (process->context->jit_files, process->pid, process->time, file, FALSE);
  return TRUE;
}

/* The JVM knows its flags for sure. */
static void
check_flags (CapsymRuntimeProcess *process, gboolean has_agent)
{
  g_autofree char *answer
      = capsym_jvm_ask (process, "printflag", "PreserveFramePointer", NULL, NULL, NULL);
  if (answer == NULL)
    return;

  const gboolean has_frame_pointers = g_str_has_prefix (answer, "-XX:+");
  capsym_runtime_process_set_frame_pointers (process, has_frame_pointers);
  if (!has_frame_pointers)
    capsym_runtime_process_warn (
        process,
        _ ("The JVM in process %d does not preserve frame pointers, so its call stacks are cut at "
           "the innermost Java method; start it with %s"),
        process->pid, "-XX:+PreserveFramePointer");
  if (has_agent && process->role == CAPSYM_ROLE_NAMED
      && !capsym_jvm_has_flag (process, "DebugNonSafepoints"))
    capsym_runtime_process_warn (
        process,
        _ ("In code that the JVM in process %d has already compiled, inlined methods are charged "
           "to their callers; start it with %s"),
        process->pid, "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
}

static void
attach (CapsymRuntimeProcess *process)
{
  g_autoptr (GError) error = NULL;
  Jvm jvm = { 0 };

  const gboolean listens = capsym_jvm_attach (process, &error);
  if (listens
      && ((jvm.jitdump = capsym_jvm_agent_start (process, &error)) != NULL
          || fetch_perf_map (process)))
    process->data = g_memdup2 (&jvm, sizeof jvm);

  /* A JVM that is ending fails in every way. */
  if (error != NULL && !capsym_runtime_process_wait (process, FIRST_WAIT_MS))
    return;
  if (listens)
    check_flags (process, jvm.jitdump != NULL);
  if (error != NULL && process->data != NULL)
    capsym_runtime_process_warn (
        process, _ ("Cannot get source lines or inlined methods from the JVM in process %d: %s"),
        process->pid, error->message);
  else if (error != NULL && !capsym_runtime_process_names_its_code (process)
           && !capsym_jvm_was_given (process, "DumpPerfMapAtExit"))
    capsym_runtime_process_warn (process,
                                 _ ("Cannot get method names from the JVM in process %d: %s; start "
                                    "it with %s, and record until it exits"),
                                 process->pid, error->message,
                                 "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit");
}

static void
follow (CapsymRuntimeProcess *process)
{
  g_autofree Jvm *jvm = g_steal_pointer (&process->data);
  if (jvm == NULL)
    return;

  if (jvm->jitdump != NULL)
    capsym_jit_files_add_growing (process->context->jit_files, process->pid, process->time,
                                  jvm->jitdump);

  gboolean goes_on = TRUE;
  for (guint wait_ms = FIRST_WAIT_MS; goes_on; wait_ms = MIN (2 * wait_ms, LONGEST_WAIT_MS))
    {
      goes_on = capsym_runtime_process_wait (process, wait_ms);
      if (jvm->jitdump == NULL)
        fetch_perf_map (process);
    }
  if (jvm->jitdump == NULL)
    return;

  capsym_jvm_agent_stop (jvm->jitdump);
  capsym_jit_files_add (process->context->jit_files, process->pid, process->time, jvm->jitdump,
                        TRUE);
  capsym_file_unref (jvm->jitdump);
}

const CapsymRuntime capsym_jvm_runtime = {
  .prepare_launch = capsym_jvm_prepare_launch,
  .recognise = recognise,
  .notice = notice,
  .attach = attach,
  .follow = follow,
};
