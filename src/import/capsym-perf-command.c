/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-command-private.h"

/* It shares one frame with the rest of the origin. */
#define MAX_COMMAND_SIZE 4096

/* Whether the word after an option is that option's value. */
typedef enum
{
  VALUE_UNKNOWN,
  VALUE_FOLLOWS,
  VALUE_NONE
} OptionValue;

/* An optional value, as in `--threads=core`, is never a word of its own. */
static OptionValue
classify_long_option (const char *name)
{
  static const char *const with_value[]
      = { "branch-filter", "call-graph", "cgroup", "clockid", "control",  "count",      "cpu",
          "delay",         "event",      "filter", "freq",    "max-size", "mmap-pages", "output",
          "pid",           "realtime",   "tid",    "uid",     NULL };
  static const char *const without_value[] = { "all-cpus",
                                               "all-kernel",
                                               "all-user",
                                               "branch-any",
                                               "buildid-all",
                                               "buildid-mmap",
                                               "compression-level",
                                               "data",
                                               "kcore",
                                               "namespaces",
                                               "off-cpu",
                                               "per-thread",
                                               "period",
                                               "quiet",
                                               "raw-samples",
                                               "sample-cpu",
                                               "stat",
                                               "switch-events",
                                               "threads",
                                               "timestamp",
                                               "verbose",
                                               "weight",
                                               NULL };

  if (strchr (name, '=') != NULL || g_str_has_prefix (name, "no-")
      || g_strv_contains (without_value, name))
    return VALUE_NONE;
  return g_strv_contains (with_value, name) ? VALUE_FOLLOWS : VALUE_UNKNOWN;
}

/* @letters may be several options, and the last may have its value attached: `-agF99`. */
static OptionValue
classify_short_options (const char *letters, const char *next_word)
{
  const char *rest = letters + strspn (letters, "abBdginNPqRsTvW");

  /* Around Linux 3.8, -g took the kind of call chain as its value. */
  if (*rest == '\0')
    return g_str_has_suffix (letters, "g")
                   && (g_str_equal (next_word, "fp") || g_str_has_prefix (next_word, "dwarf"))
               ? VALUE_UNKNOWN
               : VALUE_NONE;
  if (strchr ("cCDeFGjkmoprtu", *rest) != NULL)
    return rest[1] == '\0' ? VALUE_FOLLOWS : VALUE_NONE;
  return strchr ("ISz", *rest) != NULL ? VALUE_NONE : VALUE_UNKNOWN;
}

/* Looking for `--` is not enough: in `perf record git log -- src`, it is the command's own. */
char *
capsym_perf_dup_launched_command (const char *const *argv)
{
  if (argv[0] == NULL || g_strcmp0 (argv[1], "record") != 0)
    return NULL;

  const char *const *word = argv + 2;
  while (word[0] != NULL && word[0][0] == '-')
    {
      const char *option = *word++;
      if (*word == NULL || g_str_equal (option, "--"))
        break;

      const OptionValue value = option[1] == '-' ? classify_long_option (option + 2)
                                                 : classify_short_options (option + 1, *word);
      if (value == VALUE_FOLLOWS)
        word++;
      else if (value == VALUE_UNKNOWN && **word != '-')
        return NULL;
    }
  if (*word == NULL)
    return NULL;

  g_autofree char *command = g_strjoinv (" ", (char **)word);
  return strlen (command) <= MAX_COMMAND_SIZE
             ? g_steal_pointer (&command)
             : g_strdup_printf ("%.*s…", MAX_COMMAND_SIZE, command);
}
