/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-filter-options-private.h"

#include "capture/capsym-event-private.h"

/* Some 285 years, which still fit in nanoseconds. */
#define MAX_SECONDS 9e9

static gboolean
refuse (GError **error, const char *option, const char *value, const char *wanted)
{
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, _ ("%s takes %s, not “%s”"), option,
               wanted, value);
  return FALSE;
}

static gboolean
parse_ids (const char *option, const char *value, CapsymFilter *filter,
           void (*add) (CapsymFilter *filter, gint32 id), GError **error)
{
  g_auto (GStrv) words = g_strsplit (value, ",", -1);
  gboolean is_valid = words[0] != NULL;
  gint64 id;

  for (guint i = 0; is_valid && words[i] != NULL; i++)
    if ((is_valid = g_ascii_string_to_signed (words[i], 10, -1, G_MAXINT32, &id, NULL)))
      add (filter, (gint32)id);
  return is_valid || refuse (error, option, value, _ ("numbers separated by commas"));
}

static CapsymFilter *
get_filter (gpointer options)
{
  return ((CapsymFilterOptions *)options)->filter;
}

static gboolean
on_pid (const char *option, const char *value, gpointer options, GError **error)
{
  return parse_ids ("--pid", value, get_filter (options), capsym_filter_add_pid, error);
}

static gboolean
on_tid (const char *option, const char *value, gpointer options, GError **error)
{
  return parse_ids ("--tid", value, get_filter (options), capsym_filter_add_tid, error);
}

static gboolean
on_comm (const char *option, const char *value, gpointer options, GError **error)
{
  capsym_filter_add_comm (get_filter (options), value);
  return TRUE;
}

static gboolean
on_mark (const char *option, const char *value, gpointer data, GError **error)
{
  CapsymFilterOptions *options = data;

  if (options->mark != NULL)
    return refuse (error, option, value, _ ("one name"));
  options->mark = g_strdup (value);
  return TRUE;
}

static gboolean
on_slowest (const char *option, const char *value, gpointer options, GError **error)
{
  return g_ascii_string_to_unsigned (value, 10, 1, G_MAXINT,
                                     &((CapsymFilterOptions *)options)->n_slowest, NULL)
         || refuse (error, option, value, _ ("a number above 0"));
}

static gboolean
on_focus (const char *option, const char *value, gpointer data, GError **error)
{
  CapsymFilterOptions *options = data;

  if (options->has_focus)
    return refuse (error, option, value, _ ("one name"));
  options->has_focus = TRUE;
  capsym_filter_set_focus (options->filter, value);
  return TRUE;
}

static gboolean
on_hide (const char *option, const char *value, gpointer options, GError **error)
{
  capsym_filter_add_hidden (get_filter (options), value);
  return TRUE;
}

static gboolean
on_parsed (GOptionContext *context, GOptionGroup *group, gpointer data, GError **error)
{
  const CapsymFilterOptions *options = data;

  if (options->n_slowest > 0 && options->mark == NULL)
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                           _ ("--slowest needs --mark"));
      return FALSE;
    }
  capsym_filter_set_mark (options->filter, options->mark, options->n_slowest);
  return TRUE;
}

static gboolean
on_inlines (const char *option, const char *value, gpointer options, GError **error)
{
  capsym_filter_set_inlines (get_filter (options), TRUE);
  return TRUE;
}

static gboolean
on_no_native (const char *option, const char *value, gpointer options, GError **error)
{
  capsym_filter_set_native (get_filter (options), FALSE);
  return TRUE;
}

static gboolean
on_no_kernel (const char *option, const char *value, gpointer options, GError **error)
{
  capsym_filter_set_kernel (get_filter (options), FALSE);
  return TRUE;
}

static gboolean
on_event (const char *option, const char *value, gpointer options, GError **error)
{
  return capsym_event_names_split (value, ((CapsymFilterOptions *)options)->events)
         || refuse (error, option, value, _ ("names separated by commas"));
}

gboolean
capsym_parse_seconds (const char *text, gint64 *ns)
{
  char *end;
  const double seconds = g_ascii_strtod (text, &end);

  if (*end != '\0' || !(seconds >= 0 && seconds <= MAX_SECONDS))
    return FALSE;
  if (end != text)
    *ns = (gint64)(seconds * 2 * CAPSYM_NS_PER_SECOND + 1) / 2;
  return TRUE;
}

static gboolean
on_time (const char *option, const char *value, gpointer options, GError **error)
{
  g_auto (GStrv) ends = g_strsplit (value, ",", -1);
  gint64 from_ns = G_MININT64, to_ns = G_MAXINT64;

  if (g_strv_length (ends) != 2 || !capsym_parse_seconds (ends[0], &from_ns)
      || !capsym_parse_seconds (ends[1], &to_ns) || from_ns >= to_ns)
    return refuse (error, option, value,
                   _ ("a start time and a later end time in seconds, such as 1.5,3"));
  capsym_filter_set_time_range (get_filter (options), from_ns, to_ns);
  return TRUE;
}

static gboolean
on_weight (const char *option, const char *value, gpointer options, GError **error)
{
  g_autoptr (GEnumClass) weights = g_type_class_ref (CAPSYM_TYPE_WEIGHT);
  const GEnumValue *weight = g_enum_get_value_by_nick (weights, value);

  if (weight == NULL || weight->value == CAPSYM_WEIGHT_AUTO)
    return refuse (error, option, value, _ ("“samples”, “events” or “bytes”"));
  capsym_filter_set_weight (get_filter (options), weight->value);

  return TRUE;
}

void
capsym_filter_options_clear (CapsymFilterOptions *self)
{
  g_clear_object (&self->filter);
  g_clear_pointer (&self->mark, g_free);
  g_clear_pointer (&self->events, g_ptr_array_unref);
}

GOptionContext *
capsym_filter_options_new_context (CapsymFilterOptions *self, const char *parameters,
                                   const char *summary, const GOptionEntry *own_entries)
{
  GOptionContext *context = g_option_context_new (parameters);
  GOptionGroup *group = g_option_group_new (NULL, NULL, NULL, self, NULL);
  const GOptionEntry entries[] = {
    { "pid", 'p', 0, G_OPTION_ARG_CALLBACK, on_pid, N_ ("Include only these processes"),
      N_ ("PID,…") },
    { "tid", 0, 0, G_OPTION_ARG_CALLBACK, on_tid, N_ ("Include only these threads"), N_ ("TID,…") },
    { "comm", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, on_comm,
      N_ ("Include only processes or threads with this name; may be repeated"), N_ ("NAME") },
    { "time", 0, 0, G_OPTION_ARG_CALLBACK, on_time,
      N_ ("Include only this time range, in seconds from the start; FROM or TO may be empty"),
      N_ ("FROM,TO") },
    { "mark", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, on_mark,
      N_ ("Include only the time inside marks (named time spans) with this name"), N_ ("NAME") },
    { "slowest", 0, 0, G_OPTION_ARG_CALLBACK, on_slowest,
      N_ ("With --mark, include only the N longest marks"), N_ ("N") },
    { "focus", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, on_focus,
      N_ ("Include only call stacks that contain this function or module"), N_ ("NAME") },
    { "hide", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, on_hide,
      N_ ("Hide this function or module, and charge its cost to its callers; may be repeated"),
      N_ ("NAME") },
    { "inlines", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, on_inlines,
      N_ ("Show inlined calls as stack frames") },
    { "no-kernel", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, on_no_kernel,
      N_ ("Hide kernel frames, and charge their cost to the function that entered the kernel") },
    { "no-native", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, on_no_native,
      N_ ("Show only interpreted and JIT-compiled functions") },
    { "event", 0, 0, G_OPTION_ARG_CALLBACK, on_event,
      N_ ("Show this event instead of the capture’s first; several events are shown side by side"),
      N_ ("NAME,…") },
    { "weight", 0, 0, G_OPTION_ARG_CALLBACK, on_weight,
      N_ ("Count “samples”, the “events” that they stand for, or allocated “bytes”"),
      N_ ("WEIGHT") },
    G_OPTION_ENTRY_NULL,
  };

  *self = (CapsymFilterOptions){ capsym_filter_new (), g_ptr_array_new_with_free_func (g_free) };
  g_option_group_set_translation_domain (group, GETTEXT_PACKAGE);
  g_option_group_set_parse_hooks (group, NULL, on_parsed);
  g_option_group_add_entries (group, own_entries);
  g_option_group_add_entries (group, entries);
  g_option_context_set_main_group (context, group);
  g_option_context_set_summary (context, summary);
  return context;
}

static gboolean
is_processor_time (const char *event)
{
  return g_str_equal (event, CAPSYM_EVENT_UNNAMED) || capsym_event_name_matches (event, "cycles")
         || capsym_event_name_matches (event, "cpu-cycles")
         || capsym_unit_of_perf_event (event) == CAPSYM_UNIT_NANOSECONDS;
}

static void
say_what_is_counted (CapsymProfile *profile)
{
  CapsymEvent *event = capsym_profile_get_event (profile);
  const char *name = capsym_event_get_name (event);
  const CapsymWeight weight = capsym_profile_get_weight (profile);

  if (weight == CAPSYM_WEIGHT_BYTES)
    capsym_cli_say (_ ("Counting bytes of %s"), name);
  else if (weight == CAPSYM_WEIGHT_EVENTS && event->spent != CAPSYM_SPENT_UNKNOWN)
    capsym_cli_say (_ ("Counting nanoseconds of %s"), name);
  else if (weight == CAPSYM_WEIGHT_EVENTS)
    capsym_cli_say (capsym_event_get_unit (event) == CAPSYM_UNIT_NANOSECONDS
                        ? _ ("Counting nanoseconds of %s; --weight=samples counts samples")
                        : _ ("Counting %s; --weight=samples counts samples"),
                    name);
  else if (capsym_event_get_period (event) == 0)
    capsym_cli_say (_ ("Counting samples of %s, although their weights differ"), name);
  else if (is_processor_time (name))
    return;
  else if (!capsym_event_has_weights (event))
    capsym_cli_say (_ ("Counting samples of %s; the capture does not say how many events each "
                       "sample stands for"),
                    name);
  else if (capsym_event_get_period (event) == 1)
    capsym_cli_say (_ ("Counting %s; every occurrence was sampled"), name);
  else
    capsym_cli_say (capsym_event_get_unit (event) == CAPSYM_UNIT_NANOSECONDS
                        ? _ ("Counting samples of %s; each sample stands for %lu ns")
                        : _ ("Counting samples of %s; each sample stands for %lu events"),
                    name, (gulong)capsym_event_get_period (event));
}

static void
say_other_events (CapsymProfile *profile)
{
  g_autoptr (GPtrArray) events = capsym_capture_list_events (capsym_profile_get_capture (profile));
  CapsymEvent *shown = capsym_profile_get_event (profile);
  g_autoptr (GString) others = g_string_new (NULL);

  for (guint i = 0; i < events->len; i++)
    if (events->pdata[i] != shown && capsym_event_get_n_samples (events->pdata[i]) > 0)
      g_string_append_printf (others, "%s%s", others->len > 0 ? ", " : "",
                              capsym_event_get_name (events->pdata[i]));
  if (g_str_equal (capsym_event_get_name (shown), CAPSYM_EVENT_ALLOCATIONS)
      && capsym_capture_get_n_samples (capsym_profile_get_capture (profile)) > 0)
    {
      if (capsym_event_get_n_samples (shown) > 0)
        capsym_cli_say (
            _ ("Showing allocations; use --weight=samples to show the samples instead"));
    }
  else if (others->len > 0)
    capsym_cli_say (_ ("Showing %s; use --event to show another event: %s"),
                    capsym_event_get_name (shown), others->str);
}

GPtrArray *
capsym_filter_options_open (const CapsymFilterOptions *self, const char *path,
                            gboolean shows_all_events)
{
  g_autoptr (GPtrArray) profiles = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (CapsymFilter) filter = capsym_filter_copy (self->filter);

  for (guint i = 0; i < MAX (self->events->len, 1); i++)
    {
      g_autoptr (GError) error = NULL;

      capsym_filter_set_event (filter, i < self->events->len ? self->events->pdata[i] : NULL);

      CapsymProfile *profile = i == 0
                                   ? capsym_cli_open_profile (path, filter)
                                   : capsym_profile_refilter (profiles->pdata[0], filter, &error);

      if (error != NULL)
        capsym_cli_fail (error);
      if (profile == NULL)
        return NULL;
      g_ptr_array_add (profiles, profile);
    }

  if (self->events->len == 0 && !shows_all_events)
    say_other_events (profiles->pdata[0]);
  for (guint i = 0; i < profiles->len; i++)
    if (capsym_event_get_n_samples (capsym_profile_get_event (profiles->pdata[i])) > 0)
      say_what_is_counted (profiles->pdata[i]);
  return g_steal_pointer (&profiles);
}

void
capsym_cli_explain_empty (CapsymProfile *profile, const char *path)
{
  CapsymEvent *event = capsym_profile_get_event (profile);
  const char *name = capsym_event_get_name (event);

  if (capsym_event_get_n_samples (event) > 0)
    capsym_cli_say (_ ("No call stack in “%s” matches the filters"), path);
  else if (g_str_equal (name, CAPSYM_EVENT_ALLOCATIONS))
    capsym_cli_say (_ ("“%s” has no allocations"), path);
  else if (g_str_equal (name, CAPSYM_EVENT_UNNAMED))
    capsym_cli_say (_ ("“%s” has no samples"), path);
  else
    capsym_cli_say (_ ("“%s” has no samples of %s"), path, name);
}
