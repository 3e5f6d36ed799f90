/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-window-private.h"

#include <glib-unix.h>
#include <locale.h>

static void
on_activate (GtkApplication *app)
{
  gtk_window_present (GTK_WINDOW (capsym_window_new (app)));
}

static void
on_open (GtkApplication *app, GFile **files, int n_files)
{
  CapsymWindow *window = capsym_window_new (app);

  /* The first file is read while the window appears. */
  capsym_window_open (window, files[0]);
  gtk_window_present (GTK_WINDOW (window));
  for (int i = 1; i < n_files; i++)
    capsym_window_open (window, files[i]);
}

static void
for_each_window (GtkApplication *app, GFunc func)
{
  GList *windows = g_list_copy_deep (gtk_application_get_windows (app),
                                     (GCopyFunc)(GCallback)g_object_ref, NULL);

  for (const GList *link = windows; link != NULL; link = link->next)
    if (CAPSYM_IS_WINDOW (link->data))
      func (link->data, NULL);
  g_list_free_full (windows, g_object_unref);
}

static void
close_window (gpointer window, gpointer user_data)
{
  gtk_window_close (window);
}

static void
abandon_window (gpointer window, gpointer user_data)
{
  capsym_window_abandon (window);
}

static gboolean
on_signal (gpointer app)
{
  for_each_window (app, abandon_window);
  return G_SOURCE_CONTINUE;
}

static void
on_quit (GSimpleAction *action, GVariant *parameter, gpointer app)
{
  for_each_window (app, close_window);
}

static void
on_new_window (GSimpleAction *action, GVariant *parameter, gpointer app)
{
  on_activate (app);
}

static void
on_about (GSimpleAction *action, GVariant *parameter, gpointer app)
{
  adw_show_about_window (gtk_application_get_active_window (app), "application-name",
                         g_get_application_name (), "application-icon", CAPSYM_APP_ID, "version",
                         PACKAGE_VERSION, "comments",
                         _ ("Record profiles that carry their own symbols"), "license-type",
                         GTK_LICENSE_LGPL_2_1, NULL);
}

static void
on_startup (GtkApplication *app)
{
  static const GActionEntry actions[] = {
    { "about", on_about },
    { "new-window", on_new_window },
    { "quit", on_quit },
  };
  static const char *const shortcuts[][3] = {
    { "app.new-window", "<Control><Shift>n" },
    { "app.quit", "<Control>q" },
    { "window.close", "<Control>w" },
    { "win.record", "<Control>r" },
    { "win.new-recording", "<Control>n" },
    { "win.open", "<Control>o" },
    { "win.save", "<Control>s" },
    { "win.export::svg", "<Control>e" },
    { "win.search", "<Control>f" },
    { "win.page::flame", "<Alt>1" },
    { "win.page::functions", "<Alt>2" },
    { "win.page::top-down", "<Alt>3" },
    { "win.page::bottom-up", "<Alt>4" },
    { "win.page::symbols", "<Alt>5" },
    { "win.page::changes", "<Alt>6" },
    { "win.compare", "<Control>d" },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (app), actions, G_N_ELEMENTS (actions), app);
  for (gsize i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    gtk_application_set_accels_for_action (app, shortcuts[i][0], &shortcuts[i][1]);
  gtk_window_set_default_icon_name (CAPSYM_APP_ID);
  g_unix_signal_add (SIGHUP, on_signal, app);
  g_unix_signal_add (SIGINT, on_signal, app);
  g_unix_signal_add (SIGTERM, on_signal, app);
}

static int
on_options (GApplication *app, GVariantDict *options)
{
  if (!g_variant_dict_contains (options, "version"))
    return -1;
  g_print ("capsym-app %s\n", PACKAGE_VERSION);
  return 0;
}

/* GApplication would take `-` for a file of that name. */
static void
spell_out_standard_input (char **argv)
{
  for (char **argument = argv + 1; *argument != NULL; argument++)
    if (g_str_equal (*argument, "-"))
      *argument = (char *)CAPSYM_APP_STANDARD_INPUT;
}

int
main (int argc, char **argv)
{
  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
  g_set_application_name (_ ("Capsym"));

  /* Each launch is its own process, so that a recorded command gets this launch's environment and
   * privileges. */
  g_autoptr (AdwApplication) app
      = adw_application_new (CAPSYM_APP_ID, G_APPLICATION_HANDLES_OPEN | G_APPLICATION_NON_UNIQUE);
  g_application_set_option_context_parameter_string (G_APPLICATION (app), _ ("[FILE…]"));
  g_application_set_option_context_summary (
      G_APPLICATION (app), _ ("Records profiles, and shows captures and perf.data files."));
  g_application_add_main_option (G_APPLICATION (app), "version", 0, 0, G_OPTION_ARG_NONE,
                                 _ ("Print the version"), NULL);
  g_signal_connect (app, "handle-local-options", G_CALLBACK (on_options), NULL);
  g_signal_connect (app, "startup", G_CALLBACK (on_startup), NULL);
  g_signal_connect (app, "activate", G_CALLBACK (on_activate), NULL);
  g_signal_connect (app, "open", G_CALLBACK (on_open), NULL);
  spell_out_standard_input (argv);
  return g_application_run (G_APPLICATION (app), argc, argv);
}
