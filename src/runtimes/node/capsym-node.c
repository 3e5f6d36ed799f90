/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Node.js names its code only if it is asked to when it starts, and then leaves files about. */
#include "base/capsym-io-private.h"
#include "files/capsym-elf-private.h"
#include "files/capsym-root-private.h"
#include "process/capsym-map-kind-private.h"
#include "runtimes/capsym-runtime-private.h"
#include "runtimes/node/capsym-node-launch-private.h"

#include <fcntl.h>

#define FOLDER_CHECK_INTERVAL_MS 100

/* The start of every mangled name in the namespace `node`. */
#define SYMBOL_PREFIX "_ZN4node"

static gboolean
has_symbols_of_node (const char *path)
{
  g_autoptr (CapsymFile) file = capsym_file_open (path, NULL);
  g_autoptr (CapsymElf) elf = file != NULL ? capsym_elf_open (file, NULL) : NULL;
  g_autoptr (GBytes) names
      = elf != NULL ? capsym_elf_read_section (elf, capsym_elf_find_section (elf, ".dynstr"))
                    : NULL;
  const CapsymCursor text = capsym_cursor_for_bytes (names, FALSE);

  return text.left > 0
         && memmem (text.at, text.left, SYMBOL_PREFIX, strlen (SYMBOL_PREFIX)) != NULL;
}

/* A program that is built on Node.js may have any name, so its symbols decide. They are read only
 * for a program that generates code, and only once. */
static gboolean
recognise (const CapsymMap *map)
{
  static GMutex mutex;
  static GHashTable *verdicts;

  if (capsym_map_get_kind (map) != CAPSYM_MAP_ANONYMOUS)
    return FALSE;

  g_autofree char *program = g_strdup_printf ("/proc/%d/exe", map->pid);
  struct stat status;
  if (stat (program, &status) != 0)
    return FALSE;

  g_autofree char *key = g_strdup_printf ("%ju %ju %jd", (uintmax_t)status.st_dev,
                                          (uintmax_t)status.st_ino, (intmax_t)status.st_ctime);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  gpointer verdict;

  if (verdicts == NULL)
    verdicts = g_hash_table_new (g_str_hash, g_str_equal);
  if (!g_hash_table_lookup_extended (verdicts, key, NULL, &verdict))
    g_hash_table_insert (verdicts, g_steal_pointer (&key),
                         verdict = GINT_TO_POINTER (has_symbols_of_node (program)));
  return verdict != NULL;
}

static void
attach (CapsymRuntimeProcess *process)
{
  if (process->role == CAPSYM_ROLE_NAMED && !capsym_runtime_process_names_its_code (process))
    capsym_runtime_process_warn (
        process,
        _ ("Process %d runs Node.js, which was not started with profiling options, so its "
           "functions have no names; restart it with %s in its environment"),
        process->pid, "NODE_OPTIONS='--perf-basic-prof --interpreted-frames-native-stack'");
}

/* For a process of another user, whose groups are not known, it errs towards yes. */
static gboolean
can_write_to_folder (const CapsymRuntimeProcess *process)
{
  struct stat status;

  return faccessat (process->cwd_fd, ".", W_OK, 0) == 0 && fstat (process->cwd_fd, &status) == 0
         && (process->uid == geteuid () || process->uid == status.st_uid
             || (status.st_mode & (S_IWGRP | S_IWOTH)));
}

/* Each worker thread opens a log of its own, in the working folder of that moment. */
static void
watch_working_folders (CapsymRuntimeProcess *process, const char *logs)
{
  g_autofree char *cwd = g_strdup_printf ("/proc/%d/cwd", process->pid);

  while (capsym_runtime_process_wait (process, FOLDER_CHECK_INTERVAL_MS))
    {
      capsym_autofd int folder_fd = capsym_root_open (cwd);
      capsym_litter_add (process->litter, folder_fd, logs, CAPSYM_SWEEP_ANY_TIME);
    }
}

static void
follow (CapsymRuntimeProcess *process)
{
  g_autofree char *arguments = g_strjoinv (" ", process->argv);
  g_autoptr (GString) own = g_string_new (capsym_runtime_process_getenv (process, "NODE_OPTIONS"));

  /* What is left of the options are the user's, whose files stay. */
  g_string_append_printf (own, " %s", arguments);
  const gboolean has_arguments = g_string_replace (own, CAPSYM_NODE_ARGUMENTS, "", 0) > 0;
  const gboolean has_options = g_string_replace (own, CAPSYM_NODE_OPTIONS, "", 0) > 0;
  if (process->role != CAPSYM_ROLE_LAUNCHED || !(has_arguments || has_options))
    return;

  const gboolean leaves_logs
      = has_options && !capsym_node_options_have (own->str, "(prof|log|ll-prof|perf-|trace-ic)");
  g_autofree char *logs = g_strdup_printf ("isolate-*-%d-v8.log", process->own_pid);

  if (has_options && !has_arguments && !can_write_to_folder (process))
    capsym_runtime_process_warn (
        process, _ ("Node.js cannot write to its working folder, so it prints V8’s log to standard "
                    "output; start capsym in that folder, or pass --no-runtimes"));
  if (leaves_logs)
    capsym_litter_add (process->litter, process->cwd_fd, logs, CAPSYM_SWEEP_ANY_TIME);
  if (!capsym_node_options_have (own->str, "perf-basic-prof"))
    capsym_runtime_process_take_perf_map (process);
  if (has_options && !capsym_node_options_have (own->str, "perf-prof(?!-)"))
    capsym_runtime_process_take_jitdump (process, process->cwd_fd);
  if (leaves_logs)
    watch_working_folders (process, logs);
}

const CapsymRuntime capsym_node_runtime = {
  .prepare_launch = capsym_node_prepare_launch,
  .recognise = recognise,
  .attach = attach,
  .follow = follow,
};
