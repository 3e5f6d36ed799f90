/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-symbols-private.h"

#include "base/capsym-text-private.h"
#include "cli/capsym-cli-private.h"

#include <stdio.h>

#define HEX G_GINT64_MODIFIER "x"
#define NAME_COLUMN 75

static gint64
since_begin (const CapsymListing *self, gint64 time)
{
  return capsym_time_between (self->symbolizer->capture->begin_time, time);
}

static double
get_seconds (const CapsymListing *self, gint64 time)
{
  return (double)MAX (since_begin (self, time), 0) / CAPSYM_NS_PER_SECOND;
}

static gboolean
has_file (const CapsymAddressMatch *match)
{
  return match->function->module->kind == CAPSYM_MODULE_USER;
}

static const char *
get_process_name (const CapsymProcess *process)
{
  return capsym_process_get_name (process, G_MAXINT64);
}

#if HAVE_JSON
static void
add_times (const CapsymListing *self, gint64 from, gint64 until)
{
  if (from != G_MININT64)
    capsym_json_add_id (self->list.builder, "from_ns", since_begin (self, from));
  if (until != G_MAXINT64)
    capsym_json_add_id (self->list.builder, "until_ns", since_begin (self, until));
}

static void
add_source (JsonBuilder *builder, const CapsymLine *line)
{
  if (line != NULL && line->file != NULL)
    {
      capsym_json_add_string (builder, "file", line->file);
      capsym_json_add_number (builder, "line", line->line);
    }
}

static void
add_match (const CapsymListing *self, const CapsymAddressMatch *match, const char *query)
{
  JsonBuilder *builder = self->list.builder;
  const CapsymFunction *function = match->function;
  const CapsymLine *line = match->line;
  guint64 vaddr;

  capsym_json_add_string (builder, "query", query);
  capsym_json_add_id (builder, "pid", match->pid);
  capsym_json_add_address (builder, "address", match->address);
  capsym_json_add_string (builder, "name", function->name);
  json_builder_add_boolean_value (json_builder_set_member_name (builder, "named"),
                                  function->is_named);
  if (function->is_named || function->size > 0)
    capsym_json_add_address (builder, "start", match->address - (match->offset - function->offset));
  if (function->size > 0)
    capsym_json_add_number (builder, "size", function->size);
  capsym_json_add_string (builder, "module", function->module->path);
  capsym_json_add_string (builder, "kind", capsym_module_kind_get_keyword (function->module->kind));
  capsym_json_add_string (builder, "build_id", function->module->build_id);
  if (has_file (match))
    capsym_json_add_address (builder, "file_offset", match->offset);
  if (has_file (match)
      && capsym_function_get_vaddr (function, match->offset, match->address, &vaddr))
    capsym_json_add_address (builder, "vaddr", vaddr);
  add_times (self, match->from, match->until);
  add_source (builder, line);

  json_builder_begin_array (json_builder_set_member_name (builder, "frames"));
  do
    {
      capsym_json_add_string (json_builder_begin_object (builder), "name",
                              capsym_line_get_name (line, function));
      add_source (builder, line);
      json_builder_end_object (builder);
    }
  while (line != NULL && (line = line->caller) != NULL);
  json_builder_end_array (builder);
}

static void
add_process (const CapsymListing *self, const CapsymProcess *process, const GPtrArray *maps)
{
  JsonBuilder *builder = self->list.builder;

  capsym_json_add_id (builder, "pid", process->pid);
  capsym_json_add_string (builder, "name", get_process_name (process));
  add_times (self, process->from, process->until);
  json_builder_begin_array (json_builder_set_member_name (builder, "maps"));
  for (guint i = 0; i < maps->len; i++)
    {
      const CapsymMap *map = maps->pdata[i];

      capsym_json_add_address (json_builder_begin_object (builder), "start", map->start);
      capsym_json_add_address (builder, "end", map->end);
      capsym_json_add_address (builder, "file_offset", map->file_offset);
      capsym_json_add_string (builder, "path", map->path);
      capsym_json_add_string (builder, "build_id", map->build_id);
      add_times (self, map->time, G_MAXINT64);
      json_builder_end_object (builder);
    }
  json_builder_end_array (builder);
}
#endif

CapsymListing
capsym_listing_begin (CapsymSymbolizer *symbolizer, gboolean json, const char *name)
{
  CapsymListing self = { symbolizer };

#if HAVE_JSON
  if (json)
    self.list = capsym_json_list_begin (json_builder_begin_object (json_builder_new ()), name);
#endif
  return self;
}

void
capsym_listing_end (CapsymListing *self)
{
#if HAVE_JSON
  if (self->list.builder != NULL)
    capsym_json_list_end (&self->list);
  g_clear_object (&self->list.builder);
#endif
}

static void
print_source (const CapsymLine *line)
{
  g_autofree char *file
      = line != NULL && line->file != NULL ? capsym_text_dup_printable (line->file) : NULL;

  if (file != NULL)
    printf ("  %s:%u", file, line->line);
  putchar ('\n');
}

static void
print_inlined_calls (const CapsymLine *innermost)
{
  g_autoptr (GPtrArray) chain = g_ptr_array_new ();

  for (const CapsymLine *line = innermost; line != NULL && line->caller != NULL;
       line = line->caller)
    g_ptr_array_add (chain, (gpointer)line);
  for (guint i = chain->len; i-- > 0;)
    {
      const CapsymLine *line = chain->pdata[i];

      printf ("%*s%s %s", NAME_COLUMN + 2, "", _ ("inlines"), line->inlined);
      print_source (line);
    }
}

void
capsym_listing_print_match (CapsymListing *self, const CapsymAddressMatch *match, const char *query)
{
#if HAVE_JSON
  if (self->list.builder != NULL)
    {
      add_match (self, match, query);
      capsym_json_list_print_item (&self->list);
      return;
    }
#endif

  const CapsymFunction *function = match->function;
  g_autofree char *module = capsym_text_dup_printable (capsym_module_get_name (function->module));
  guint64 vaddr;
  const gboolean is_known
      = capsym_function_get_vaddr (function, match->offset, match->address, &vaddr);
  g_autofree char *in_file = has_file (match)
                                 ? g_strdup_printf ("0x%" HEX "%s", vaddr, is_known ? "" : "?")
                                 : g_strdup ("-");
  g_autofree char *pid = match->pid != 0 ? g_strdup_printf ("%d", match->pid) : g_strdup ("*");

  if (!self->has_heading)
    printf ("%*s  %-*s %*s  %-*s  %-*s  %s\n", CAPSYM_PADDED (7, _ ("PID")),
            CAPSYM_PADDED (18, _ ("Address")), CAPSYM_PADDED (8, _ ("Size")),
            CAPSYM_PADDED (11, _ ("In file")), CAPSYM_PADDED (22, _ ("Module")), _ ("Function"));
  self->has_heading = TRUE;
  printf ("%7s  0x%-16" HEX " %8" G_GUINT64_FORMAT "  %-11s  %-*s  %s", pid, match->address,
          function->size, in_file, CAPSYM_PADDED (22, module), function->name);
  if (function->is_named && match->offset != function->offset)
    printf ("+0x%" HEX, match->offset - function->offset);
  print_source (capsym_line_get_outermost (match->line));
  print_inlined_calls (match->line);
}

void
capsym_listing_print_process (CapsymListing *self, const CapsymProcess *process,
                              const GPtrArray *maps)
{
#if HAVE_JSON
  if (self->list.builder != NULL)
    {
      add_process (self, process, maps);
      capsym_json_list_print_item (&self->list);
      return;
    }
#endif

  g_autofree char *name = capsym_text_dup_printable (
      get_process_name (process) != NULL ? get_process_name (process) : "");

  printf ("%s%d %s\n", self->has_heading ? "\n" : "", process->pid, name);
  self->has_heading = TRUE;
  for (guint i = 0; i < maps->len; i++)
    {
      const CapsymMap *map = maps->pdata[i];
      g_autofree char *described = g_strjoin ("  ", map->path, map->build_id, NULL);
      g_autofree char *printable = capsym_text_dup_printable (described);

      printf ("  %012" HEX "-%012" HEX " %08" HEX " %8.3f s  %s\n", map->start, map->end,
              map->file_offset, get_seconds (self, map->time), printable);
    }
}
