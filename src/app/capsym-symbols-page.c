/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-symbols-page-private.h"

#include "app/capsym-wording-private.h"
#include "app/capsym-work-private.h"

/* A whole system has thousands of modules, and each row costs the window's thread some time. */
#define MODULES_PER_STEP 40

struct _CapsymSymbolsPage
{
  AdwBin parent_instance;

  AdwActionRow *named;
  AdwPreferencesGroup *overview;
  AdwPreferencesGroup *modules;
  GtkWidget *more_button;

  AdwActionRow *stacks;
  gboolean has_symbols;
  GCancellable *listing;
  GPtrArray *infos;
  guint n_shown;
  guint64 n_frames;
};

G_DEFINE_FINAL_TYPE (CapsymSymbolsPage, capsym_symbols_page, ADW_TYPE_BIN)

static void
add_detail (AdwExpanderRow *row, const char *title, const char *text)
{
  if (text != NULL)
    adw_expander_row_add_row (row, GTK_WIDGET (capsym_new_text_row (title, text)));
}

static void
on_expanded (AdwExpanderRow *row, GParamSpec *pspec, CapsymModuleInfo *info)
{
  g_signal_handlers_disconnect_by_data (row, info);
  add_detail (row, _ ("Why Names Are Missing"), capsym_module_info_get_reason (info));
  add_detail (row, _ ("Remedy"), capsym_module_info_get_remedy (info));
  add_detail (row, _ ("Path"), capsym_module_info_get_path (info));
  add_detail (row, _ ("File"), capsym_module_info_get_verified (info));
  add_detail (row, _ ("Names From"), capsym_module_info_get_names_from (info));
  add_detail (row, _ ("Debug File"), capsym_module_info_get_debug_file (info));
  add_detail (row, _ ("Why Source Lines Are Missing"), capsym_module_info_get_lines_problem (info));
  add_detail (row, _ ("Build ID"), capsym_module_info_get_build_id (info));
}

static GtkWidget *
new_module_row (CapsymSymbolsPage *self, CapsymModuleInfo *info)
{
  const guint64 n_frames = capsym_module_info_get_n_frames (info);
  const gboolean lacks_names = capsym_module_info_get_reason (info) != NULL;
  g_autofree char *name = g_path_get_basename (capsym_module_info_get_path (info));
  g_autofree char *share = capsym_dup_percent (n_frames, self->n_frames);
  g_autofree char *named
      = capsym_dup_percent (capsym_module_info_get_n_named_frames (info), n_frames);
  /* Translators: two percentages */
  g_autofree char *subtitle = g_strdup_printf (_ ("%s of all frames · %s named"), share, named);
  /* In libadwaita 1.2 an expander row parses its title as markup even with use-markup off. */
  g_autofree char *title_markup = g_markup_escape_text (name, -1);
  g_autofree char *subtitle_markup = g_markup_escape_text (subtitle, -1);
  GtkWidget *row = g_object_new (ADW_TYPE_EXPANDER_ROW, "title", title_markup, "subtitle",
                                 subtitle_markup, NULL);

  if (lacks_names)
    {
      GtkWidget *icon = gtk_image_new_from_icon_name ("dialog-warning-symbolic");
      gtk_widget_add_css_class (icon, "warning");
      gtk_widget_set_tooltip_text (icon, capsym_module_info_get_reason (info));
      gtk_accessible_update_property (GTK_ACCESSIBLE (icon), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                      _ ("Names are missing"), -1);
      adw_expander_row_add_action (ADW_EXPANDER_ROW (row), icon);
    }
  g_signal_connect (row, "notify::expanded", G_CALLBACK (on_expanded), info);
  return row;
}

static void
add_modules (CapsymSymbolsPage *self)
{
  const guint end = MIN (self->n_shown + MODULES_PER_STEP, self->infos->len);

  for (; self->n_shown < end; self->n_shown++)
    adw_preferences_group_add (self->modules,
                               new_module_row (self, self->infos->pdata[self->n_shown]));
  gtk_widget_set_visible (self->more_button, end < self->infos->len);
}

/* Takes @text, which may be NULL. */
static void
add_fact (CapsymSymbolsPage *self, const char *title, char *text)
{
  if (text != NULL)
    adw_preferences_group_add (self->overview, GTK_WIDGET (capsym_new_text_row (title, text)));
  g_free (text);
}

static void
add_events (CapsymSymbolsPage *self, const GPtrArray *events)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < events->len; i++)
    {
      const guint64 frequency = capsym_event_get_frequency (events->pdata[i]);
      const char *name = capsym_event_get_name (events->pdata[i]);
      g_autofree char *rate = capsym_dup_count (frequency);

      g_string_append (text, i > 0 ? ", " : "");
      if (frequency != 0)
        /* Translators: an event such as cpu-clock, and its rate */
        g_string_append_printf (text, _ ("%s at %s Hz"), name, rate);
      else
        g_string_append (text, name);
    }
  if (text->len > 0 && !g_str_equal (text->str, "samples"))
    add_fact (self, ngettext ("Event", "Events", events->len), capsym_dup_shortened (text->str));
}

static guint64
count_samples (const GPtrArray *events)
{
  guint64 count = 0;

  for (guint i = 0; i < events->len; i++)
    if (!capsym_event_is_derived (events->pdata[i]))
      count += capsym_event_get_n_samples (events->pdata[i]);
  return count;
}

static void
add_overview (CapsymSymbolsPage *self, CapsymCapture *capture)
{
  g_autoptr (GPtrArray) events = capsym_capture_list_events (capture);
  g_autofree char *samples = capsym_dup_samples (count_samples (events));
  g_autofree char *lost = capsym_dup_count (capsym_capture_get_n_lost (capture));
  g_autoptr (GVariant) origin = capsym_capture_dup_origin (capture);
  const char *time = "", *recorder = "Sysprof", *release = NULL, *architecture = "", *unwind = NULL;

  g_variant_lookup (origin, "time", "&s", &time);
  g_variant_lookup (origin, "recorder", "&s", &recorder);
  g_variant_lookup (origin, "kernel_release", "&s", &release);
  g_variant_lookup (origin, "architecture", "&s", &architecture);
  g_variant_lookup (origin, "unwind", "&s", &unwind);

  g_autoptr (GDateTime) date = g_date_time_new_from_iso8601 (time, NULL);
  g_autoptr (GDateTime) local = date != NULL ? g_date_time_to_local (date) : NULL;
  g_autofree char *when = local != NULL ? g_date_time_format (local, "%x %X") : g_strdup (time);

  /* Translators: a date and time, a number of seconds, and a program */
  add_fact (self, _ ("Recorded"),
            g_strdup_printf (_ ("%s for %.2f s, by %s"), when,
                             (double)capsym_capture_get_duration (capture) / 1e9, recorder));
  add_fact (self, _ ("System"),
            release != NULL ? g_strjoin (" ", "Linux", release, architecture, NULL) : NULL);
  add_events (self, events);
  add_fact (self, _ ("Unwinding"),
            g_strdup (g_strcmp0 (unwind, "fp") == 0      ? _ ("Frame Pointers")
                      : g_strcmp0 (unwind, "dwarf") == 0 ? _ ("DWARF")
                                                         : unwind));
  /* Translators: such as “12 samples”, and a number */
  add_fact (self, _ ("Samples"), g_strdup_printf (_ ("%s recorded, %s lost"), samples, lost));
}

/* NULL if the capture does not say how its stacks end. */
static char *
dup_stack_ends (CapsymProfile *profile)
{
  static const struct
  {
    CapsymStackEnd end;
    const char *label;
  } parts[] = {
    /* Translators: these four follow a percentage of the stacks */
    { CAPSYM_STACK_END_WHOLE, N_ ("whole") },
    { CAPSYM_STACK_END_JOINED, N_ ("joined") },
    { CAPSYM_STACK_END_CUT, N_ ("cut") },
    { CAPSYM_STACK_END_UNKNOWN, N_ ("unknown") },
  };
  const guint64 total = capsym_profile_get_total (profile);

  if (capsym_profile_get_stack_end_total (profile, CAPSYM_STACK_END_UNKNOWN) == total)
    return NULL;

  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      const guint64 weight = capsym_profile_get_stack_end_total (profile, parts[i].end);
      g_autofree char *percent = capsym_dup_percent (weight, total);

      if (weight > 0)
        g_string_append_printf (text, "%s%s %s", text->len > 0 ? ", " : "", percent,
                                _ (parts[i].label));
    }
  return g_string_free (text, FALSE);
}

static gpointer
list_modules (const CapsymWorkInput *input, GCancellable *cancellable, GError **error)
{
  return capsym_profile_list_modules (input->profile, cancellable, error);
}

static void
on_listed (gpointer owner, gpointer infos, const GError *error)
{
  CapsymSymbolsPage *self = owner;
  guint64 n_named_frames = 0;

  if (error != NULL)
    {
      adw_action_row_set_subtitle (self->named, error->message);
      return;
    }
  self->infos = g_ptr_array_ref (infos);
  for (guint i = 0; i < self->infos->len; i++)
    {
      self->n_frames += capsym_module_info_get_n_frames (self->infos->pdata[i]);
      n_named_frames += capsym_module_info_get_n_named_frames (self->infos->pdata[i]);
    }

  g_autofree char *percent = capsym_dup_percent (n_named_frames, self->n_frames);
  g_autofree char *named = capsym_dup_count (n_named_frames);
  g_autofree char *all = capsym_dup_count (self->n_frames);
  /* Translators: a percentage */
  g_autofree char *title = g_strdup_printf (_ ("%s of Frames Named"), percent);
  /* Translators: two numbers */
  g_autofree char *subtitle = g_strdup_printf (_ ("%s of %s stack frames have a name"), named, all);

  g_object_set (self->named, "title", self->has_symbols ? title : _ ("No Symbols Embedded"),
                "subtitle", subtitle, NULL);
  add_modules (self);
  gtk_widget_set_visible (GTK_WIDGET (self->modules), self->infos->len > 0);
}

void
capsym_symbols_page_show (GtkWidget *page, CapsymScope *scope)
{
  static const CapsymWork work = { list_modules, (GDestroyNotify)g_ptr_array_unref, on_listed };
  CapsymSymbolsPage *self = CAPSYM_SYMBOLS_PAGE (page);
  CapsymProfile *profile = scope->document->profile;
  g_autofree char *stack_ends = dup_stack_ends (profile);

  /* Only the stacks depend on the filter. */
  if (self->stacks == NULL)
    {
      self->has_symbols = capsym_profile_has_symbols (profile);
      adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self->named),
                                     _ ("Counting the named frames"));
      gtk_widget_hide (GTK_WIDGET (self->modules));
      add_fact (self, _ ("Command"), capsym_profile_dup_command_line (profile));
      add_overview (self, scope->document->capture);
      self->stacks = capsym_new_text_row (_ ("Stacks"), NULL);
      adw_preferences_group_add (self->overview, GTK_WIDGET (self->stacks));
      capsym_work_start (&self->listing, &work, &(CapsymWorkInput){ profile }, self);
    }
  adw_action_row_set_subtitle (self->stacks, stack_ends != NULL ? stack_ends : "");
  gtk_widget_set_visible (GTK_WIDGET (self->stacks), stack_ends != NULL);
}

static void
capsym_symbols_page_dispose (GObject *object)
{
  capsym_work_cancel (&CAPSYM_SYMBOLS_PAGE (object)->listing);
  g_clear_pointer (&CAPSYM_SYMBOLS_PAGE (object)->infos, g_ptr_array_unref);
  G_OBJECT_CLASS (capsym_symbols_page_parent_class)->dispose (object);
}

static void
capsym_symbols_page_class_init (CapsymSymbolsPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_symbols_page_dispose;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CAPSYM_RESOURCE ("capsym-symbols-page.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymSymbolsPage, named);
  gtk_widget_class_bind_template_child (widget_class, CapsymSymbolsPage, overview);
  gtk_widget_class_bind_template_child (widget_class, CapsymSymbolsPage, modules);
  gtk_widget_class_bind_template_child (widget_class, CapsymSymbolsPage, more_button);
  gtk_widget_class_bind_template_callback (widget_class, add_modules);
}

static void
capsym_symbols_page_init (CapsymSymbolsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
