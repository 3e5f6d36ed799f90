/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-symbols-options-private.h"

#include "base/capsym-text-private.h"
#include "cli/capsym-written-private.h"
#include "record/capsym-symbols-source-private.h"

/* The signal thread may use it until the process ends. */
static CapsymSymbolsSource *running_source;

/* Options are named after the properties that they set. */
static gboolean
set_path (const char *option, const char *value, gpointer source, GError **error)
{
  g_object_set (source, option + strlen ("--"), value, NULL);
  return TRUE;
}

static gboolean
set_flag (const char *option, const char *value, gpointer source, GError **error)
{
  const gboolean is_negative = g_str_has_prefix (option, "--no-");
  g_object_set (source, option + strlen (is_negative ? "--no-" : "--"), !is_negative, NULL);
  return TRUE;
}

static gboolean
add_debug_dir (const char *option, const char *value, gpointer source, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) before = NULL;

  g_object_get (source, "debug-dirs", &before, NULL);
  if (before != NULL)
    g_strv_builder_addv (builder, (const char **)before);
  g_strv_builder_add (builder, value);
  g_auto (GStrv) after = g_strv_builder_end (builder);
  g_object_set (source, "debug-dirs", after, NULL);
  return TRUE;
}

static gboolean
set_kernel_range (const char *option, const char *value, gpointer source, GError **error)
{
  g_autofree char *spaced = g_strstrip (g_strdelimit (g_strdup (value), ",", ' '));
  CapsymText text = { spaced, strlen (spaced) };
  guint64 start, end;

  if (!capsym_text_next_hex (&text, &start) || !capsym_text_next_hex (&text, &end)
      || text.length > 0 || start >= end)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   _ ("%s takes a start address and a higher end address in hexadecimal, such as "
                      "c0000000,ffffffff"),
                   option);
      return FALSE;
    }
  g_object_set (source, "kernel-start", start, "kernel-end", end, NULL);
  return TRUE;
}

static gboolean
set_jobs (const char *option, const char *value, gpointer source, GError **error)
{
  guint64 jobs;

  if (!g_ascii_string_to_unsigned (value, 10, 0, G_MAXUINT, &jobs, NULL))
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   _ ("%s takes a number of threads"), option);
      return FALSE;
    }
  g_object_set (source, "jobs", (guint)jobs, NULL);
  return TRUE;
}

static gboolean
set_embed (const char *option, const char *value, gpointer source, GError **error)
{
  g_auto (GStrv) words = g_strsplit (value, ",", -1);
  gboolean is_valid = words[0] != NULL;

  for (guint i = 0; is_valid && words[i] != NULL; i++)
    if ((is_valid = g_str_equal (words[i], "source") || g_str_equal (words[i], "code")))
      g_object_set (source, g_str_equal (words[i], "source") ? "embed-source" : "embed-code", TRUE,
                    NULL);
  if (!is_valid)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                 _ ("%s takes source, code or source,code, not “%s”"), option, value);
  return is_valid;
}

#define PATH_OPTION(name, func, description, placeholder)                                          \
  {                                                                                                \
    name, 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, func, description, placeholder         \
  }
#define FLAG_OPTION(name, description)                                                             \
  {                                                                                                \
    name, 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_flag, description                    \
  }

static const GOptionEntry entries[] = {
  PATH_OPTION ("sysroot", set_path, N_ ("Look for the recorded machine’s files under DIR first"),
               N_ ("DIR")),
  PATH_OPTION ("debug-dir", add_debug_dir, N_ ("Look for debug files in DIR too; may be repeated"),
               N_ ("DIR")),
  PATH_OPTION ("kallsyms", set_path,
               N_ ("Read kernel symbols from this copy of the recorded machine’s /proc/kallsyms"),
               N_ ("FILE")),
  PATH_OPTION ("modules", set_path,
               N_ ("Read the list of kernel modules from this copy of /proc/modules"), N_ ("FILE")),
  PATH_OPTION ("vmlinux", set_path,
               N_ ("Read kernel symbols and source lines from this kernel ELF image"), N_ ("FILE")),
  { "kernel-range", 0, 0, G_OPTION_ARG_CALLBACK, set_kernel_range,
    N_ ("Treat this address range as the kernel’s in call stacks that do not mark kernel frames"),
    N_ ("START,END") },
  PATH_OPTION ("guest-kallsyms", set_path,
               N_ ("Read a guest kernel’s symbols from this copy of its /proc/kallsyms"),
               N_ ("FILE")),
  PATH_OPTION ("guest-modules", set_path,
               N_ ("Read a guest kernel’s modules from this copy of its /proc/modules"),
               N_ ("FILE")),
  PATH_OPTION (
      "guestmount", set_path,
      N_ ("Read each guest’s kallsyms and modules from DIR/PID/proc, by its PID on the host"),
      N_ ("DIR")),
  { "embed", 0, 0, G_OPTION_ARG_CALLBACK, set_embed,
    N_ ("Embed the hottest functions’ “source”, machine “code” or both, for capsym annotate"),
    N_ ("WHAT,…") },
  FLAG_OPTION ("user-only", N_ ("Do not embed kernel symbols")),
  FLAG_OPTION ("no-lines", N_ ("Do not embed source line numbers or inlined frames")),
  FLAG_OPTION ("no-demangle", N_ ("Keep C++ and Rust names mangled")),
  FLAG_OPTION ("no-debuginfod",
               N_ ("Do not download debug files from the servers in DEBUGINFOD_URLS")),
  { "jobs", 0, 0, G_OPTION_ARG_CALLBACK, set_jobs,
    N_ ("Resolve symbols with N threads (default: one per CPU, up to 8)"), N_ ("N") },
  G_OPTION_ENTRY_NULL,
};

static void
on_warning (CapsymSource *source, const char *message)
{
  capsym_cli_say ("%s", message);
}

void
capsym_cli_show_progress (const char *activity, double fraction)
{
  g_autofree char *text = fraction >= 0 ? g_strdup_printf ("%s… %.0f%%", activity, 100 * fraction)
                                        : g_strconcat (activity, "…", NULL);
  capsym_cli_show_status (text);
}

static void
on_progress (CapsymSource *source, const char *activity, double fraction)
{
  capsym_cli_show_progress (activity, fraction);
}

GOptionContext *
capsym_cli_new_symbols_context (const char *parameters, const char *summary,
                                const GOptionEntry *own_entries, CapsymSymbolsSource *source)
{
  GOptionContext *context = g_option_context_new (parameters);

  g_set_object (&running_source, source);
  g_option_context_set_summary (context, summary);
  g_option_context_set_main_group (context, g_option_group_new (NULL, NULL, NULL, source, NULL));
  g_option_context_add_main_entries (context, own_entries, GETTEXT_PACKAGE);
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  g_signal_connect (source, "warning", G_CALLBACK (on_warning), NULL);
  g_signal_connect (source, "progress", G_CALLBACK (on_progress), NULL);
  return context;
}

void
capsym_cli_say_summary (CapsymSymbolsSource *source, const char *path)
{
  g_autofree char *summary = capsym_symbols_source_dup_summary (source);
  capsym_cli_say_written (path, summary);
}

gboolean
capsym_cli_end_downloads (void)
{
  if (running_source == NULL || !capsym_symbols_source_end_downloads (running_source))
    return FALSE;
  capsym_cli_say (_ ("Continuing without downloads; press Ctrl-C again to stop"));
  return TRUE;
}

static gboolean lets_one_interrupt_pass;

static void
cancel (int number, gpointer cancellable)
{
  if (number != SIGINT || !(capsym_cli_end_downloads () || lets_one_interrupt_pass))
    g_cancellable_cancel (cancellable);
  lets_one_interrupt_pass = FALSE;
}

GCancellable *
capsym_cli_cancel_on_signal (gboolean is_fed_by_pipe)
{
  GCancellable *cancellable = g_cancellable_new ();

  lets_one_interrupt_pass = is_fed_by_pipe;
  capsym_cli_on_signal (cancel, cancellable);
  return cancellable;
}
