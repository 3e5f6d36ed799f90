/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-wording-private.h"

#define MAX_SHOWN_CHARACTERS 600

char *
capsym_dup_count (guint64 count)
{
  return g_strdup_printf ("%'" G_GUINT64_FORMAT, count);
}

char *
capsym_dup_samples (guint64 n_samples)
{
  g_autofree char *count = capsym_dup_count (n_samples);
  return g_strdup_printf (ngettext ("%s sample", "%s samples", n_samples), count);
}

char *
capsym_dup_percent (guint64 part, guint64 whole)
{
  const double percent = whole > 0 ? 100.0 * (double)part / (double)whole : 0;

  if (part > 0 && percent < 0.05)
    /* Translators: less than a percentage */
    return g_strdup_printf (_ ("<%.1f%%"), 0.1);
  /* Translators: a percentage */
  return g_strdup_printf (_ ("%.1f%%"), part < whole ? MIN (percent, 99.9) : percent);
}

/* "12 samples" alone would be read as processor time. */
static char *
dup_event_samples (CapsymEvent *event, guint64 n_samples)
{
  const char *name = capsym_event_get_name (event);
  const gboolean is_plain
      = g_str_equal (name, "samples")
        || (capsym_event_get_unit (event) == CAPSYM_UNIT_NANOSECONDS
            && (g_str_has_prefix (name, "cpu-clock") || g_str_has_prefix (name, "task-clock")));
  g_autofree char *count = capsym_dup_count (n_samples);

  if (is_plain)
    return capsym_dup_samples (n_samples);
  /* Translators: a number, and an event such as page-faults */
  return g_strdup_printf (ngettext ("%s sample of %s", "%s samples of %s", n_samples), count, name);
}

char *
capsym_dup_amount (CapsymProfile *profile, guint64 weight)
{
  const CapsymWeight counted = capsym_profile_get_weight (profile);
  CapsymEvent *event = capsym_profile_get_event (profile);

  if (counted == CAPSYM_WEIGHT_SAMPLES)
    return dup_event_samples (event, weight);
  if (counted == CAPSYM_WEIGHT_BYTES)
    return g_format_size (weight);

  const gboolean is_time = capsym_event_get_unit (event) == CAPSYM_UNIT_NANOSECONDS;
  g_autofree char *number
      = is_time ? capsym_profile_format_weight (profile, weight) : capsym_dup_count (weight);

  /* Translators: a time, and an event such as cpu-clock */
  return g_strdup_printf (is_time ? _ ("%s of %s") : "%s %s", number,
                          capsym_event_get_name (event));
}

char *
capsym_dup_share (CapsymProfile *profile, guint64 weight)
{
  g_autofree char *amount = capsym_dup_amount (profile, weight);
  g_autofree char *percent = capsym_dup_percent (weight, capsym_profile_get_total (profile));

  return g_strdup_printf ("%s (%s)", amount, percent);
}

char *
capsym_dup_duration (gint64 ns)
{
  return ABS (ns) >= 1000000000 ? g_strdup_printf (_ ("%.3f s"), (double)ns / 1e9)
                                : g_strdup_printf (_ ("%.3f ms"), (double)ns / 1e6);
}

char *
capsym_dup_range (gint64 from_ns, gint64 to_ns)
{
  g_autofree char *length = capsym_dup_duration (to_ns - from_ns);

  /* Translators: a length of time, and the second at which it starts */
  return g_strdup_printf (_ ("%s from %.3f s"), length, (double)from_ns / 1e9);
}

const char *
capsym_get_module_name (CapsymEntry *entry)
{
  const char *module = capsym_entry_get_module (entry);

  return *module == '/' ? strrchr (module, '/') + 1 : module;
}

char *
capsym_dup_node_name (CapsymProfile *profile, guint node)
{
  return capsym_dup_shortened (
      node == 0 ? _ ("All Processes")
                : capsym_entry_get_name (capsym_profile_get_node_entry (profile, node)));
}

char *
capsym_dup_shortened (const char *text)
{
  const char *end = text;

  for (guint n = 0; *end != '\0' && n < MAX_SHOWN_CHARACTERS; n++)
    end = g_utf8_next_char (end);
  return g_strdup_printf ("%.*s%s", (int)(end - text), text, *end != '\0' ? "…" : "");
}

AdwActionRow *
capsym_new_text_row (const char *title, const char *subtitle)
{
  AdwActionRow *row = ADW_ACTION_ROW (adw_action_row_new ());

  adw_preferences_row_set_use_markup (ADW_PREFERENCES_ROW (row), FALSE);
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), title);
  adw_action_row_set_subtitle (row, subtitle != NULL ? subtitle : "");
  return row;
}
