/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/jvm/capsym-jvm-options-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-text-private.h"
#include "files/capsym-root-private.h"

/* The agent is not among these, since a JVM that cannot load one does not start. With the listener
 * running, attaching needs no signal. */
#define TOOL_OPTIONS                                                                               \
  "-XX:+PreserveFramePointer -XX:+StartAttachListener -XX:+UnlockDiagnosticVMOptions "             \
  "-XX:+DebugNonSafepoints"

/* Without it, Java 21 and later warn of the agent. Java 8 would refuse it, and so it goes into a
 * variable that only later versions read. */
#define AGENT_FLAG "EnableDynamicAgentLoading"

/* PreserveFramePointer came with 1.8.0_60. @java may be NULL, or another program. */
static gboolean
is_too_old (const char *java)
{
  static const char *const paths[] = { "../release", "../../release" };

  for (gsize i = 0; i < G_N_ELEMENTS (paths); i++)
    {
      g_autofree char *version = capsym_launch_read_beside (java, paths[i], "JAVA_VERSION=\"");
      if (version != NULL)
        return g_regex_match_simple ("^1\\.([0-7]\\.|8\\.0(_[0-5]?[0-9])?[\"-])", version,
                                     G_REGEX_RAW, 0);
    }
  return FALSE;
}

static gboolean
would_run_old_java (const CapsymLaunch *launch)
{
  const char *home = g_environ_getenv (launch->environment, "JAVA_HOME");
  g_autofree char *at_home = home != NULL ? g_build_filename (home, "bin", "java", NULL) : NULL;
  g_autofree char *in_path = capsym_launch_find_program (launch, "java");
  g_autofree char *command = capsym_launch_find_program (launch, launch->argv[0]);

  return is_too_old (at_home) || is_too_old (in_path)
         || (command != NULL && g_str_has_prefix (capsym_path_get_name (command), "java")
             && is_too_old (command));
}

void
capsym_jvm_prepare_launch (CapsymLaunch *launch)
{
  if (would_run_old_java (launch))
    return;

  capsym_launch_prepend (launch, "JAVA_TOOL_OPTIONS", TOOL_OPTIONS, " ");
  if (HAVE_JVMTI
      && strstr (g_environ_getenv (launch->environment, "JAVA_TOOL_OPTIONS"), AGENT_FLAG) == NULL)
    capsym_launch_prepend (launch, "JDK_JAVA_OPTIONS", "-XX:+" AGENT_FLAG, " ");
}

/* A JVM that has started lists its options among its counters, also those from files. The file is
 * in a folder for its user. */
static GBytes *
read_counters (const CapsymRuntimeProcess *process)
{
  g_autofree char *tmp = g_strdup_printf ("/proc/self/fd/%d", process->tmp_fd);
  g_autofree char *maps = capsym_read_text ("/proc/%d/maps", process->pid);
  const char *name = maps != NULL ? strstr (maps, "/hsperfdata_") : NULL;
  g_autofree char *path = name != NULL ? g_strndup (name, strcspn (name, "\n")) : NULL;
  g_autoptr (CapsymFile) file = path != NULL ? capsym_file_open_in (tmp, path, NULL) : NULL;

  return file != NULL ? capsym_file_read_part (file, 0, MIN (file->size, CAPSYM_MIB)) : NULL;
}

static void
find_flag (const char *text, gsize size, const char *flag, gboolean *is_on)
{
  const gsize prefix = strlen ("-XX:+");

  for (const char *at = text; (at = memmem (at, text + size - at, flag, strlen (flag))) != NULL;
       at++)
    if (at >= text + prefix && strncmp (at - prefix, "-XX:", prefix - 1) == 0)
      *is_on = at[-1] == '+';
}

gboolean
capsym_jvm_was_given (const CapsymRuntimeProcess *process, const char *flag)
{
  g_autofree char *arguments = g_strjoinv (" ", process->argv);
  const char *const texts[]
      = { capsym_runtime_process_getenv (process, "JAVA_TOOL_OPTIONS"),
          capsym_runtime_process_getenv (process, "JDK_JAVA_OPTIONS"), arguments,
          capsym_runtime_process_getenv (process, "_JAVA_OPTIONS") };
  g_autoptr (GBytes) counters = read_counters (process);
  gboolean is_on = FALSE;

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    find_flag (texts[i], strlen (texts[i]), flag, &is_on);
  if (counters != NULL && g_bytes_get_size (counters) > 0)
    find_flag (g_bytes_get_data (counters, NULL), g_bytes_get_size (counters), flag, &is_on);
  return is_on;
}
