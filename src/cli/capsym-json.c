/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-json-private.h"

#include "base/capsym-text-private.h"

#include <stdio.h>

int
capsym_json_check_option (gboolean is_given)
{
  return is_given && !HAVE_JSON ? capsym_cli_fail_usage (
             _ ("This capsym was built without JSON-GLib, which --json needs"))
                                : EXIT_SUCCESS;
}

#if HAVE_JSON
void
capsym_json_add_id (JsonBuilder *builder, const char *name, gint64 value)
{
  json_builder_add_int_value (json_builder_set_member_name (builder, name), value);
}

void
capsym_json_add_number (JsonBuilder *builder, const char *name, guint64 value)
{
  capsym_json_add_id (builder, name, (gint64)MIN (value, G_MAXINT64));
}

void
capsym_json_add_address (JsonBuilder *builder, const char *name, guint64 value)
{
  g_autofree char *text = g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", value);
  capsym_json_add_string (builder, name, text);
}

void
capsym_json_add_string (JsonBuilder *builder, const char *name, const char *value)
{
  g_autofree char *printable = value != NULL ? capsym_text_dup_printable (value) : NULL;
  if (printable != NULL)
    json_builder_add_string_value (json_builder_set_member_name (builder, name), printable);
}

void
capsym_json_add_enum (JsonBuilder *builder, const char *name, GType type, int value)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (type);

  capsym_json_add_string (builder, name, g_enum_get_value (values, value)->value_nick);
}

void
capsym_json_add_stack_ends (JsonBuilder *builder, const CapsymStackEnds *ends)
{
  json_builder_begin_object (json_builder_set_member_name (builder, "stacks"));
  capsym_json_add_number (builder, "whole", ends->by_end[CAPSYM_STACK_END_WHOLE]);
  capsym_json_add_number (builder, "joined", ends->by_end[CAPSYM_STACK_END_JOINED]);
  capsym_json_add_number (builder, "cut", ends->by_end[CAPSYM_STACK_END_CUT]);
  capsym_json_add_number (builder, "unknown", ends->by_end[CAPSYM_STACK_END_UNKNOWN]);
  json_builder_end_object (builder);
}

void
capsym_json_add_recording (JsonBuilder *builder, CapsymProfile *profile,
                           const GPtrArray *stack_warnings)
{
  g_autofree char *command = capsym_profile_dup_command_line (profile);
  g_auto (GStrv) warnings = capsym_profile_dup_warnings (profile);

  capsym_json_add_string (builder, "command", command);
  capsym_json_add_number (builder, "lost",
                          capsym_capture_get_n_lost (capsym_profile_get_capture (profile)));
  capsym_json_add_number (builder, "throttled",
                          capsym_capture_get_n_throttles (capsym_profile_get_capture (profile)));
  json_builder_begin_array (json_builder_set_member_name (builder, "warnings"));
  for (guint i = 0; warnings[i] != NULL; i++)
    json_builder_add_string_value (builder, warnings[i]);
  for (guint i = 0; stack_warnings != NULL && i < stack_warnings->len; i++)
    json_builder_add_string_value (builder, stack_warnings->pdata[i]);
  json_builder_end_array (builder);
}

/* Ends the open object, and opens the next. */
static char *
take_object (JsonBuilder *builder)
{
  g_autoptr (JsonNode) root = json_builder_get_root (json_builder_end_object (builder));

  json_builder_reset (builder);
  json_builder_begin_object (builder);
  return json_to_string (root, FALSE);
}

CapsymJsonList
capsym_json_list_begin (JsonBuilder *builder, const char *name)
{
  json_builder_end_array (json_builder_begin_array (json_builder_set_member_name (builder, name)));

  g_autofree char *text = take_object (builder);
  fwrite (text, 1, strlen (text) - strlen ("]}"), stdout);
  return (CapsymJsonList){ builder };
}

void
capsym_json_list_print_item (CapsymJsonList *self)
{
  g_autofree char *text = take_object (self->builder);

  printf ("%s\n%s", self->has_items ? "," : "", text);
  self->has_items = TRUE;
}

void
capsym_json_list_end (const CapsymJsonList *self)
{
  puts (self->has_items ? "\n]}" : "]}");
}
#endif
