/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* .NET names its code in a jitdump in /tmp, if it is asked to when it starts. Unlike its perf map,
 * that has times, and the methods that were compiled ahead of time. */
#include "base/capsym-text-private.h"
#include "runtimes/capsym-runtime-private.h"

#define VARIABLE "DOTNET_PerfMapEnabled"

/* 2 asks for the jitdump alone. The zero tells it from a value that a script has set. */
#define VALUE "02"

/* Otherwise it describes blocks of stubs. It cannot read all of such a block, and the record that
 * it cuts short makes the rest of the jitdump unreadable. */
#define STUBS_VARIABLE "DOTNET_PerfMapStubGranularity"
#define EACH_STUB "2"

static gboolean
has_own_settings (char **environment)
{
  return g_environ_getenv (environment, "COMPlus_PerfMapEnabled") != NULL
         || g_environ_getenv (environment, "COMPlus_PerfMapJitDumpPath") != NULL
         || g_environ_getenv (environment, "DOTNET_PerfMapJitDumpPath") != NULL;
}

static void
prepare_launch (CapsymLaunch *launch)
{
  if (!has_own_settings (launch->environment))
    launch->environment = g_environ_setenv (launch->environment, VARIABLE, VALUE, FALSE);
  launch->environment = g_environ_setenv (launch->environment, STUBS_VARIABLE, EACH_STUB, FALSE);
}

static gboolean
recognise (const CapsymMap *map)
{
  return g_str_has_prefix (capsym_path_get_name (map->path), "libcoreclr.so");
}

static void
attach (CapsymRuntimeProcess *process)
{
  if (process->role == CAPSYM_ROLE_NAMED && !capsym_runtime_process_names_its_code (process))
    capsym_runtime_process_warn (
        process,
        _ ("Process %d runs .NET, which was not started with perf maps enabled, so its methods "
           "have no names; restart it with %s in its environment"),
        process->pid, VARIABLE "=2 " STUBS_VARIABLE "=" EACH_STUB);
}

static void
follow (CapsymRuntimeProcess *process)
{
  if (process->role == CAPSYM_ROLE_LAUNCHED && !has_own_settings (process->environment)
      && g_str_equal (capsym_runtime_process_getenv (process, VARIABLE), VALUE))
    capsym_runtime_process_take_jitdump (process, process->tmp_fd);
}

const CapsymRuntime capsym_dotnet_runtime = {
  .prepare_launch = prepare_launch,
  .recognise = recognise,
  .attach = attach,
  .follow = follow,
};
