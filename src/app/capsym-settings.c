/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-settings-private.h"

/* In the order of the form's list. */
static const CapsymUnwind unwind_methods[]
    = { CAPSYM_UNWIND_AUTO, CAPSYM_UNWIND_FP, CAPSYM_UNWIND_DWARF };

static const char *const counter_keys[] = {
  [CAPSYM_COUNTER_CPU] = "cpu",
  [CAPSYM_COUNTER_MEMORY] = "memory",
  [CAPSYM_COUNTER_DISK] = "disk",
  [CAPSYM_COUNTER_NETWORK] = "network",
};

gboolean
capsym_settings_get_switch (GKeyFile *settings, const char *key)
{
  return g_key_file_get_boolean (settings, CAPSYM_SETTINGS_GROUP, key, NULL);
}

static GObject *
new_sampler (GKeyFile *settings)
{
  const guint method = g_key_file_get_integer (settings, CAPSYM_SETTINGS_GROUP, "unwinding", NULL);
  const int frequency = g_key_file_get_integer (settings, CAPSYM_SETTINGS_GROUP, "frequency", NULL);
  g_autofree char *events = g_key_file_get_string (settings, CAPSYM_SETTINGS_GROUP, "events", NULL);

  /* Without a rate, events such as page faults are counted one by one. */
  return g_object_new (CAPSYM_TYPE_SAMPLER_SOURCE, "unwind",
                       unwind_methods[method < G_N_ELEMENTS (unwind_methods) ? method : 0],
                       "frequency", frequency != CAPSYM_DEFAULT_FREQUENCY ? MAX (frequency, 0) : 0,
                       "event", events != NULL && *g_strstrip (events) != '\0' ? events : NULL,
                       "waits", capsym_settings_get_switch (settings, "waits"), NULL);
}

GPtrArray *
capsym_settings_list_sources (GKeyFile *settings, gboolean has_command)
{
  GPtrArray *sources = g_ptr_array_new_with_free_func (g_object_unref);
  const gboolean has_symbols = capsym_settings_get_switch (settings, "symbols");
  const gboolean has_excerpts = has_symbols && capsym_settings_get_switch (settings, "excerpts");

  g_ptr_array_add (sources, capsym_process_source_new ());
  if (capsym_settings_get_switch (settings, "sampler"))
    {
      g_ptr_array_add (sources, new_sampler (settings));
      g_ptr_array_add (sources, capsym_runtimes_source_new ());
    }
  for (CapsymCounterKind kind = 0; kind < G_N_ELEMENTS (counter_keys); kind++)
    if (capsym_settings_get_switch (settings, counter_keys[kind]))
      g_ptr_array_add (sources, capsym_counter_source_new (kind));
  if (has_command && capsym_settings_get_switch (settings, "marks"))
    g_ptr_array_add (sources, capsym_trace_source_new ());

  /* The symbols source is added even with decoding off: it then stores the sampled kernel symbols,
   * which a later bundling could not get. */
  g_ptr_array_add (sources,
                   g_object_new (CAPSYM_TYPE_SYMBOLS_SOURCE, "decode", has_symbols, "embed-source",
                                 has_excerpts, "embed-code", has_excerpts, NULL));
  return sources;
}
