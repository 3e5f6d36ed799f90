/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-record-options-private.h"

#include "cli/capsym-record-hint-private.h"
#include "cli/capsym-symbols-options-private.h"
#include "perf/live/capsym-event-kind-private.h"

#define MAX_DURATION_SECONDS (G_MAXINT / 1000)
#define DEFAULT_ROTATED_FILES 60

/* Option values as typed. They are checked once all options have been parsed. */
typedef struct
{
  char **pids;
  char *command;
  char **variables;
  char **events;
  char *frequency;
  char *unwind;
  char *stack_size;
  char *buffer_size;
  char *duration;
  char *keep;
  char *rotate;
  char *max_files;
  gboolean waits;
  gboolean data;
  gboolean no_join;
  gboolean no_perf;
  gboolean ignored;
} RawOptions;

static void
raw_options_clear (RawOptions *raw)
{
  g_strfreev (raw->pids);
  g_free (raw->command);
  g_strfreev (raw->variables);
  g_strfreev (raw->events);
  g_free (raw->frequency);
  g_free (raw->unwind);
  g_free (raw->stack_size);
  g_free (raw->buffer_size);
  g_free (raw->duration);
  g_free (raw->keep);
  g_free (raw->rotate);
  g_free (raw->max_files);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RawOptions, raw_options_clear)

void
capsym_record_options_clear (CapsymRecordOptions *self)
{
  g_clear_pointer (&self->pids, g_array_unref);
  g_clear_object (&self->command);
  g_clear_object (&self->sampler);
  g_clear_pointer (&self->cgroup, g_free);
  g_clear_pointer (&self->corrected_line, g_free);
}

static gboolean
refuse_instrument (const char *option, const char *value, gpointer data, GError **error)
{
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
               _ ("Sysprof’s option %s is not supported; record with “sysprof-cli --no-decode %s”, "
                  "then run “capsym bundle” on the capture"),
               option, option);
  return FALSE;
}

static void
add_sysprof_entries (GOptionContext *context, RawOptions *raw)
{
  static const char *const refused[]
      = { "gnome-shell", "memprof",     "monitor-bus", "power-profile", "rapl",
          "scheduler",   "session-bus", "speedtrack",  "system-bus" };
  static const char *const ignored[] = { "no-battery", "no-sysprofd", "no-throttle" };
  GOptionEntry entries[2] = { G_OPTION_ENTRY_NULL, G_OPTION_ENTRY_NULL };

  for (gsize i = 0; i < G_N_ELEMENTS (refused); i++)
    {
      entries[0] = (GOptionEntry){ refused[i], 0, G_OPTION_FLAG_HIDDEN | G_OPTION_FLAG_OPTIONAL_ARG,
                                   G_OPTION_ARG_CALLBACK, refuse_instrument };
      g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (ignored); i++)
    {
      entries[0]
          = (GOptionEntry){ ignored[i], 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &raw->ignored };
      g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
    }
}

static GOptionContext *
new_context (CapsymRecordOptions *self, RawOptions *raw, CapsymSymbolsSource *symbols)
{
  const GOptionEntry entries[] = {
    { "pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &raw->pids,
      N_ ("Record running processes; may be repeated"), N_ ("PID,…") },
    { "children", 0, 0, G_OPTION_ARG_NONE, &self->children,
      N_ ("With -p, also record child processes and their descendants that are already running") },
    { "cgroup", 0, 0, G_OPTION_ARG_FILENAME, &self->cgroup,
      N_ ("Record a cgroup, such as a container or a systemd unit"), N_ ("PATH") },
    { "command", 'c', 0, G_OPTION_ARG_FILENAME, &raw->command,
      N_ ("Run and record COMMAND, which is split into words as a shell would"), N_ ("COMMAND") },
    { "env", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &raw->variables,
      N_ ("Set an environment variable for the command; may be repeated"), N_ ("VAR=VALUE") },
    { "all", 'a', 0, G_OPTION_ARG_NONE, &self->all,
      N_ ("Record the whole system (the default without a command or PID)") },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &self->force, N_ ("Replace CAPTURE if it exists") },
    { "duration", 0, 0, G_OPTION_ARG_STRING, &raw->duration,
      N_ ("Stop recording after SECONDS, and terminate the command"), N_ ("SECONDS") },
    { "keep", 0, 0, G_OPTION_ARG_STRING, &raw->keep,
      N_ ("Keep only the last SECONDS, in memory; write them on SIGUSR2 and at the end"),
      N_ ("SECONDS") },
    { "rotate", 0, 0, G_OPTION_ARG_STRING, &raw->rotate,
      N_ ("Write a new numbered capture every SECONDS"), N_ ("SECONDS") },
    { "max-files", 0, 0, G_OPTION_ARG_STRING, &raw->max_files,
      N_ ("Keep only the newest N numbered captures; 0 keeps all (default: 60 with --rotate, else "
          "0)"),
      "N" },
    { "event", 0, 0, G_OPTION_ARG_STRING_ARRAY, &raw->events,
      N_ ("Sample these perf events, such as page-faults"), N_ ("NAME,…") },
    { "waits", 0, 0, G_OPTION_ARG_NONE, &raw->waits,
      N_ ("Also record where threads wait, and for how long (off-CPU time)") },
    { "data", 0, 0, G_OPTION_ARG_NONE, &raw->data,
      N_ ("Also record each sample’s data address; the default event becomes page-faults") },
    { "frequency", 0, 0, G_OPTION_ARG_STRING, &raw->frequency,
      N_ ("Take HZ samples per second (default: 999)"), N_ ("HZ") },
    { "unwind", 0, 0, G_OPTION_ARG_STRING, &raw->unwind,
      N_ ("How to unwind call stacks (default: auto)"), "auto|fp|dwarf" },
    { "stack-size", 0, 0, G_OPTION_ARG_STRING, &raw->stack_size,
      N_ ("Copy BYTES of the stack with each sample; implies --unwind=dwarf unless --unwind is "
          "given"),
      N_ ("BYTES") },
    { "no-join", 0, 0, G_OPTION_ARG_NONE, &raw->no_join,
      N_ ("Do not complete cut (truncated) call stacks from the thread’s earlier samples") },
    { "buffer-size", 0, 0, G_OPTION_ARG_STRING, &raw->buffer_size,
      N_ ("Set the size of each CPU’s sample buffer"), N_ ("PAGES") },
    { "no-perf", 0, 0, G_OPTION_ARG_NONE, &raw->no_perf, N_ ("Do not sample call stacks") },
    { "no-decode", 0, 0, G_OPTION_ARG_NONE, &self->no_decode,
      N_ ("Do not resolve function names now; run “capsym bundle” later") },
    { "no-runtimes", 0, 0, G_OPTION_ARG_NONE, &self->no_runtimes,
      N_ ("Do not get function names from language runtimes such as Python or the JVM") },
    { "no-marks", 0, 0, G_OPTION_ARG_NONE, &self->no_marks,
      N_ ("Do not record the marks (named time spans) of a GLib or GTK program") },
    { "no-cpu", 0, 0, G_OPTION_ARG_NONE, &self->skips_counter[CAPSYM_COUNTER_CPU],
      N_ ("Do not record the CPU usage and frequency counters") },
    { "no-memory", 0, 0, G_OPTION_ARG_NONE, &self->skips_counter[CAPSYM_COUNTER_MEMORY],
      N_ ("Do not record the memory counters") },
    { "no-disk", 0, 0, G_OPTION_ARG_NONE, &self->skips_counter[CAPSYM_COUNTER_DISK],
      N_ ("Do not record the disk counters") },
    { "no-network", 0, 0, G_OPTION_ARG_NONE, &self->skips_counter[CAPSYM_COUNTER_NETWORK],
      N_ ("Do not record the network counters") },
    { "use-trace-fd", 0, 0, G_OPTION_ARG_NONE, &self->use_trace_fd,
      N_ ("Include the capture data that the command writes to SYSPROF_TRACE_FD") },
    { "gtk", 0, 0, G_OPTION_ARG_NONE, &self->gtk, N_ ("Include the marks of a GTK 3 application") },
    { "gjs", 0, 0, G_OPTION_ARG_NONE, &self->gjs,
      N_ ("Include the JavaScript call stacks of GJS") },
    { "merge", 0, 0, G_OPTION_ARG_NONE, &self->merge,
      N_ ("Do not record; merge the given captures to standard output") },
    { "version", 0, 0, G_OPTION_ARG_NONE, &self->version, N_ ("Print the version") },
    G_OPTION_ENTRY_NULL,
  };
  GOptionContext *context = capsym_cli_new_symbols_context (
      _ ("[CAPTURE] [-- COMMAND…]"),
      _ ("Samples call stacks until the command ends or you press Ctrl-C, then embeds the\n"
         "function names. CAPTURE is the file to write (default: capture.syscap)."),
      entries, symbols);

  add_sysprof_entries (context, raw);
  return context;
}

/* Cuts @argv at the first `--` and returns what follows it, or NULL. */
static char **
split_off_command (int *argc, char **argv)
{
  for (int i = 1; i < *argc; i++)
    if (g_str_equal (argv[i], "--"))
      {
        *argc = i;
        argv[i] = NULL;
        return argv + i + 1;
      }
  return NULL;
}

static gboolean
read_pids (CapsymRecordOptions *self, char **lists)
{
  g_autofree char *list = lists != NULL ? g_strjoinv (",", lists) : NULL;
  g_auto (GStrv) texts = list != NULL ? g_strsplit (list, ",", -1) : NULL;

  if (self->children && list == NULL)
    return !capsym_cli_fail_usage (_ ("--children needs -p"));
  if (self->cgroup != NULL && (list != NULL || self->all))
    return !capsym_cli_fail_usage (_ ("--cgroup cannot be used with -p or --all"));
  if (list != NULL && *list == '\0')
    return !capsym_cli_fail_usage (_ ("“%s” is not a process ID"), list);

  self->pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  for (guint i = 0; texts != NULL && texts[i] != NULL; i++)
    {
      guint64 pid;
      if (!g_ascii_string_to_unsigned (texts[i], 10, 1, G_MAXINT32, &pid, NULL))
        return !capsym_cli_fail_usage (_ ("“%s” is not a process ID"), texts[i]);
      g_array_append_vals (self->pids, &(gint32){ (gint32)pid }, 1);
    }
  return TRUE;
}

static gboolean
read_command (CapsymRecordOptions *self, const RawOptions *raw, char **words)
{
  g_auto (GStrv) split = NULL;
  g_autoptr (GError) error = NULL;

  if (words != NULL && *words == NULL)
    return !capsym_cli_fail_usage (_ ("No command follows “--”"));
  if (words != NULL && raw->command != NULL)
    return !capsym_cli_fail_usage (_ ("Give the command with -c or after “--”, not both"));
  if (raw->command != NULL && !g_shell_parse_argv (raw->command, NULL, &split, &error))
    return !capsym_cli_fail_usage (_ ("Cannot split the command into words: %s"), error->message);
  if (words == NULL && split == NULL)
    return (raw->variables == NULL && !self->use_trace_fd && !self->gtk && !self->gjs)
           || !capsym_cli_fail_usage (_ ("-e, --use-trace-fd, --gtk and --gjs need a command"));

  self->command = capsym_spawn_new ((const char *const *)(words != NULL ? words : split));
  for (guint i = 0; raw->variables != NULL && raw->variables[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit (raw->variables[i], "=", 2);
      if (parts[0] == NULL || *parts[0] == '\0' || parts[1] == NULL)
        return !capsym_cli_fail_usage (_ ("“%s” is not of the form VAR=VALUE"), raw->variables[i]);
      capsym_spawn_setenv (self->command, parts[0], parts[1]);
    }
  return TRUE;
}

static gboolean
read_seconds (const char *option, const char *text, guint *ms)
{
  char *end;
  if (text == NULL)
    return TRUE;

  const double seconds = g_ascii_strtod (text, &end);
  if (*end != '\0' || !(seconds >= 0.001 && seconds <= (int)MAX_DURATION_SECONDS))
    return !capsym_cli_fail_usage (_ ("--%s takes seconds from 0.001 to %d"), option,
                                   MAX_DURATION_SECONDS);
  *ms = (guint)(seconds * 1000);
  return TRUE;
}

static gboolean
read_flight (CapsymRecordOptions *self, const RawOptions *raw)
{
  guint64 max_files = raw->rotate != NULL ? DEFAULT_ROTATED_FILES : 0;

  if (raw->keep == NULL && raw->rotate == NULL)
    return raw->max_files == NULL
           || !capsym_cli_fail_usage (_ ("--max-files needs --keep or --rotate"));
  if (raw->keep != NULL && raw->rotate != NULL)
    return !capsym_cli_fail_usage (_ ("--keep cannot be used with --rotate; to limit the number of "
                                      "rotated files, use --max-files"));
  if (g_strcmp0 (self->operands[0], "-") == 0)
    return !capsym_cli_fail_usage (
        _ ("--keep and --rotate write numbered files, so they cannot write to standard output"));
  if (raw->max_files != NULL
      && !g_ascii_string_to_unsigned (raw->max_files, 10, 0, G_MAXINT, &max_files, NULL))
    return !capsym_cli_fail_usage (_ ("--%s takes a number from %u to %u"), "max-files", 0,
                                   G_MAXINT);
  self->max_files = max_files;
  return read_seconds ("keep", raw->keep, &self->keep_ms)
         && read_seconds ("rotate", raw->rotate, &self->rotate_ms);
}

/* Sets a property from the option of the same name. */
static gboolean
set_number (CapsymSamplerSource *sampler, const char *property, const char *text, guint least)
{
  const guint most
      = G_PARAM_SPEC_UINT (g_object_class_find_property (G_OBJECT_GET_CLASS (sampler), property))
            ->maximum;
  guint64 number;

  if (text == NULL)
    return TRUE;
  if (!g_ascii_string_to_unsigned (text, 10, least, most, &number, NULL))
    return !capsym_cli_fail_usage (_ ("--%s takes a number from %u to %u"), property, least, most);
  g_object_set (sampler, property, (guint)number, NULL);
  return TRUE;
}

/* Only a name that is wrong is a usage error. Whether it can be sampled shows later. */
static gboolean
set_events (CapsymSamplerSource *sampler, char **lists)
{
  if (lists == NULL)
    return TRUE;

  g_autofree char *list = g_strjoinv (",", lists);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) kinds = capsym_event_kind_parse_list (list, CAPSYM_PMU_FOLDER, &error);

  if (kinds == NULL && g_error_matches (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT))
    return !capsym_cli_fail_usage ("%s", error->message);
  g_object_set (sampler, "event", list, NULL);
  return TRUE;
}

static gboolean
set_unwinding (CapsymSamplerSource *sampler, const RawOptions *raw)
{
  g_autoptr (GEnumClass) methods = g_type_class_ref (CAPSYM_TYPE_UNWIND);

  /* For sysprof-cli, a stack size of 0 means frame pointers. */
  const gboolean has_no_stack = g_strcmp0 (raw->stack_size, "0") == 0;
  const GEnumValue *method = g_enum_get_value_by_nick (methods, raw->unwind != NULL ? raw->unwind
                                                                : has_no_stack      ? "fp"
                                                                : raw->stack_size != NULL ? "dwarf"
                                                                                          : "auto");

  if (method == NULL)
    return !capsym_cli_fail_usage (_ ("--unwind takes auto, fp or dwarf"));
  g_object_set (sampler, "unwind", method->value, "join-stacks", !raw->no_join, NULL);
  if (method->value != CAPSYM_UNWIND_FP)
    return set_number (sampler, "stack-size", raw->stack_size, 1);
  return raw->stack_size == NULL || has_no_stack
         || !capsym_cli_fail_usage (_ ("--stack-size cannot be used with --unwind=fp"));
}

static gboolean
read_sampling (CapsymRecordOptions *self, const RawOptions *raw)
{
  g_autoptr (CapsymSamplerSource) sampler = capsym_sampler_source_new ();

  if (!set_unwinding (sampler, raw) || !set_events (sampler, raw->events)
      || !set_number (sampler, "frequency", raw->frequency, 1)
      || !set_number (sampler, "buffer-size", raw->buffer_size, 0))
    return FALSE;
  if (raw->waits && raw->no_perf)
    return !capsym_cli_fail_usage (_ ("--waits cannot be used with --no-perf"));
  if (raw->data && raw->no_perf)
    return !capsym_cli_fail_usage (_ ("--data cannot be used with --no-perf"));
  g_object_set (sampler, "waits", raw->waits, "data", raw->data, NULL);
  self->sampler = raw->no_perf ? NULL : g_steal_pointer (&sampler);
  return TRUE;
}

/* Returns NULL unless one of @candidates, which are among @arguments, is a program. */
static char *
dup_corrected_line (char *const *arguments, char *const *candidates)
{
  for (char *const *word = candidates; *word != NULL; word++)
    if (**word != '-' && capsym_record_is_program (*word))
      return capsym_record_dup_corrected_line (arguments, *word);
  return NULL;
}

/* An unknown option may be the command's own, as in `capsym record ls -l`. */
static void
suggest_after_bad_option (char *const *arguments)
{
  g_autofree char *line = dup_corrected_line (arguments, arguments);
  if (line != NULL)
    capsym_cli_say (_ ("To record a command, put “--” before it: %s"), line);
}

gboolean
capsym_record_options_parse (CapsymRecordOptions *self, CapsymSymbolsSource *symbols, int argc,
                             char **argv)
{
  g_auto (RawOptions) raw = { 0 };
  g_autoptr (GOptionContext) context = new_context (self, &raw, symbols);
  char **words = split_off_command (&argc, argv);

  /* Parsing removes the options from @argv. */
  g_autofree char **arguments = g_memdup2 (argv + 1, argc * sizeof *argv);
  if (!capsym_cli_parse (context, &argc, &argv, 0, G_MAXINT))
    {
      if (words == NULL && !g_strv_contains ((const char *const *)arguments, "-c")
          && !g_strv_contains ((const char *const *)arguments, "--command"))
        suggest_after_bad_option (arguments);
      return FALSE;
    }
  argv[argc] = NULL;
  self->operands = argv + 1;
  if (self->merge
      && (argc < 2 || words != NULL || raw.command != NULL || raw.pids != NULL
          || self->cgroup != NULL))
    return !capsym_cli_fail_usage (_ ("--merge takes only captures, not a command or a process"));
  if (!self->merge && words == NULL && raw.command == NULL)
    self->corrected_line = dup_corrected_line (arguments, self->operands);
  if (self->corrected_line != NULL && argc > 2)
    return !capsym_cli_fail_usage (_ ("A command goes after “--”, as in “%s”"),
                                   self->corrected_line);
  if (!self->merge && argc > 2)
    return !capsym_cli_fail_usage (_ ("Unexpected argument “%s”; a command goes after “--”"),
                                   argv[2]);

  g_object_set (symbols, "decode", !self->no_decode, NULL);
  return read_pids (self, raw.pids) && read_command (self, &raw, words)
         && read_seconds ("duration", raw.duration, &self->duration_ms) && read_flight (self, &raw)
         && read_sampling (self, &raw);
}
