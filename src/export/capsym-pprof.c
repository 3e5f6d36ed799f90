/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* pprof's gzipped protocol buffer. Protobuf readers merge concatenated messages, so each item is
 * packed as a Profile message of its own as soon as it is known. */
#include "export/capsym-export-events-private.h"

#include "base/capsym-text-private.h"
#include "export/capsym-map-index-private.h"
#include "export/pprof.pb-c.h"
#include "profile/capsym-lookup-private.h"

#define PAGE_MASK G_GUINT64_CONSTANT (4095)

typedef struct
{
  const CapsymStacks *stacks;
  GString *packed; /* not yet written */
  GHashTable *string_indices;
  CapsymInterner function_keys;
  CapsymInterner mapping_keys;
  GArray *mappings; /* Pprof__Mapping */
  CapsymMapIndex *maps;
  GArray *columns;
} Writer;

static void
pack (Writer *self, const Pprof__Profile *part)
{
  const gsize start = self->packed->len;

  g_string_set_size (self->packed, start + pprof__profile__get_packed_size (part));
  pprof__profile__pack (part, (guint8 *)self->packed->str + start);
}

#define PACK_ONE(self, field, item)                                                                \
  G_STMT_START                                                                                     \
  {                                                                                                \
    Pprof__Profile part = PPROF__PROFILE__INIT;                                                    \
    __typeof__ (item) only = (item);                                                               \
    part.n_##field = 1;                                                                            \
    part.field = &only;                                                                            \
    pack (self, &part);                                                                            \
  }                                                                                                \
  G_STMT_END

/* Takes raw bytes, or NULL. */
static gint64
add_string (Writer *self, const char *text)
{
  guint number
      = GPOINTER_TO_UINT (g_hash_table_lookup (self->string_indices, text != NULL ? text : ""));

  if (number == 0)
    {
      g_autofree char *printable = capsym_text_dup_printable (text != NULL ? text : "");

      number = g_hash_table_size (self->string_indices) + 1;
      g_hash_table_insert (self->string_indices, g_strdup (text != NULL ? text : ""),
                           GUINT_TO_POINTER (number));
      PACK_ONE (self, strings, printable);
    }
  return number - 1;
}

static Pprof__ValueType
make_value_type (Writer *self, const char *type, CapsymUnit unit)
{
  Pprof__ValueType value_type = PPROF__VALUE_TYPE__INIT;

  value_type.type = add_string (self, type);
  value_type.unit = add_string (self, capsym_unit_get_keyword (unit));
  return value_type;
}

static guint64
add_function (Writer *self, const char *name, const CapsymLine *line)
{
  Pprof__Function function = PPROF__FUNCTION__INIT;
  const guint n_known = self->function_keys.n_keys;

  function.name = add_string (self, name);
  function.file = add_string (self, line != NULL ? line->file : NULL);
  function.start_line = line != NULL ? line->start_line : 0;

  const gint64 key[] = { function.name, function.file, function.start_line };

  function.id = capsym_interner_add (&self->function_keys, key, sizeof key) + 1;
  if (function.id > n_known)
    PACK_ONE (self, functions, &function);
  return function.id;
}

/* A mapping is the map that the kernel reported, since pprof works out the addresses in the file
 * from its start. Code that is in no map gets the pages that were sampled of it. */
static guint64
add_mapping (Writer *self, const CapsymLocation *location)
{
  const CapsymModule *module = location->function->module;
  const CapsymMap *map = capsym_map_index_find (self->maps, location);
  const guint64 key[] = { GPOINTER_TO_SIZE (module), location->bias, GPOINTER_TO_SIZE (map) };
  const guint64 address = location->bias + location->offset;
  const guint64 start
      = map != NULL ? map->start : address - MIN (address & PAGE_MASK, location->offset);
  const guint64 end = map != NULL ? map->end : capsym_address_add (address | PAGE_MASK, 1);
  const guint index = capsym_interner_add (&self->mapping_keys, key, sizeof key);

  if (index == self->mappings->len)
    {
      Pprof__Mapping first = PPROF__MAPPING__INIT;

      first.id = index + 1;
      first.start = start;
      first.path = add_string (self, module->path);
      first.build_id = add_string (self, module->build_id);
      first.has_functions = TRUE;
      g_array_append_val (self->mappings, first);
    }

  Pprof__Mapping *mapping = &g_array_index (self->mappings, Pprof__Mapping, index);
  mapping->start = MIN (mapping->start, start);
  mapping->end = MAX (mapping->end, end);
  mapping->file_offset = mapping->start - location->bias;
  if (location->line != NULL)
    mapping->has_files = mapping->has_lines = mapping->has_inlined_calls = TRUE;
  return mapping->id;
}

/* pprof treats the first mapping as the main program. */
static void
add_main_mapping (Writer *self)
{
  const CapsymLocation *main_location = NULL;
  guint64 most = 0;

  for (guint i = 0; i < self->stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (self->stacks, i);

      for (guint j = 0; j < stack->depth && stack->weight > most; j++)
        {
          const CapsymLocation *location
              = &capsym_stacks_get_frame (self->stacks, stack->frames[j])->location;
          const CapsymModule *module = location->function->module;

          if (*module->path == '/' && strstr (capsym_module_get_name (module), ".so") == NULL)
            {
              main_location = location;
              most = stack->weight;
            }
        }
    }
  if (main_location != NULL)
    add_mapping (self, main_location);
}

static void
add_locations (Writer *self)
{
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (Pprof__Line));
  g_autoptr (GPtrArray) pointers = g_ptr_array_new ();

  for (guint i = 0; i < self->stacks->frames->len; i++)
    {
      const CapsymLocation *ours = &capsym_stacks_get_frame (self->stacks, i)->location;
      Pprof__Location location = PPROF__LOCATION__INIT;
      const CapsymLine *line = ours->line;

      g_array_set_size (lines, 0);
      do
        {
          Pprof__Line item = PPROF__LINE__INIT;

          item.function_id = add_function (self, capsym_line_get_name (line, ours->function), line);
          item.line = line != NULL ? line->line : 0;
          g_array_append_val (lines, item);
        }
      while (line != NULL && (line = line->caller) != NULL);

      g_ptr_array_set_size (pointers, 0);
      for (guint j = 0; j < lines->len; j++)
        g_ptr_array_add (pointers, &g_array_index (lines, Pprof__Line, j));
      location.id = i + 1;
      location.mapping_id = add_mapping (self, ours);
      location.address = ours->bias + ours->offset;
      location.n_lines = pointers->len;
      location.lines = (Pprof__Line **)pointers->pdata;
      PACK_ONE (self, locations, &location);
    }
}

static Pprof__Label
make_label (Writer *self, const char *key, const char *text, gint64 number)
{
  Pprof__Label label = PPROF__LABEL__INIT;

  label.key = add_string (self, key);
  label.text = add_string (self, text);
  label.number = number;
  return label;
}

static gboolean
write_samples (Writer *self, CapsymExportFile *file, GError **error)
{
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autofree guint64 *values = g_new (guint64, self->columns->len);
  Pprof__Label labels[4];
  Pprof__Label *pointers[] = { &labels[0], &labels[1], &labels[2], &labels[3] };

  for (guint i = 0; i < self->stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (self->stacks, i);
      const CapsymStack *stack = capsym_stacks_get_stack (self->stacks, row->stack);
      const CapsymTask *task = capsym_stacks_get_task (self->stacks, row->task);
      Pprof__Sample sample = PPROF__SAMPLE__INIT;

      if (i == 0 || row[-1].task != row->task)
        {
          labels[0] = make_label (self, "process", task->process_name, 0);
          labels[1] = make_label (self, "thread", task->thread_name, 0);
          labels[2] = make_label (self, "pid", NULL, task->pid);
          labels[3] = make_label (self, "tid", NULL, task->tid);
        }
      g_array_set_size (ids, stack->depth);
      for (guint j = 0; j < stack->depth; j++)
        g_array_index (ids, guint64, j) = stack->frames[stack->depth - 1 - j] + 1;
      sample.n_location_ids = ids->len;
      sample.location_ids = (guint64 *)ids->data;
      memset (values, 0, self->columns->len * sizeof *values);
      capsym_export_columns_add (self->columns, values, task->metric, row->count, row->weight);
      sample.n_values = self->columns->len;
      sample.values = (gint64 *)values;
      sample.n_labels = G_N_ELEMENTS (labels);
      sample.labels = pointers;
      PACK_ONE (self, samples, &sample);
      if (!capsym_export_file_write (file, self->packed, error))
        return FALSE;
    }
  return capsym_export_file_write (file, self->packed, error);
}

/* Returns the column's name. Go's compiler looks for `samples`, and its heap profiles have the two
 * names of allocations. */
static gint64
add_sample_type (Writer *self, const CapsymExportColumn *column)
{
  const char *event = column->event->name;
  const gboolean is_allocations = g_str_equal (event, CAPSYM_EVENT_ALLOCATIONS);
  g_autofree char *name = is_allocations
                              ? g_strdup (column->is_count ? "alloc_objects" : "alloc_space")
                          : !column->is_count   ? g_strdup (event)
                          : column->metric == 0 ? g_strdup ("samples")
                                                : g_strconcat (event, "_samples", NULL);
  Pprof__ValueType type
      = make_value_type (self, name, column->is_count ? CAPSYM_UNIT_COUNT : column->event->unit);

  PACK_ONE (self, sample_types, &type);
  return type.type;
}

/* The average where it varies, and 0 where it is not known. Every allocation is recorded. */
static guint64
get_period (const CapsymEvent *event)
{
  if (g_str_equal (event->name, CAPSYM_EVENT_ALLOCATIONS))
    return 1;
  if (!event->has_weights)
    return 0;
  return event->period != 0 ? event->period : event->weight / MAX (event->n_samples, 1);
}

static void
add_header (Writer *self, const CapsymExport *export)
{
  CapsymCapture *capture = export->symbolizer->capture;
  const CapsymEvent *shown = self->stacks->metric.event;
  g_autoptr (GPtrArray) description = capsym_export_list_description (export);
  Pprof__Profile header = PPROF__PROFILE__INIT;

  add_string (self, "");
  for (guint i = 0; i < self->columns->len; i++)
    {
      const CapsymExportColumn *column = &g_array_index (self->columns, CapsymExportColumn, i);
      const gint64 name = add_sample_type (self, column);

      /* Without a default, pprof shows the last column. */
      if (column->metric == 0 && self->stacks->metrics->len > 1)
        header.default_sample_type = name;
    }
  for (guint i = 0; i < description->len; i++)
    PACK_ONE (self, comments, add_string (self, description->pdata[i]));

  Pprof__ValueType period_type = make_value_type (self, shown->name, shown->unit);

  header.period_type = &period_type;
  header.period = (gint64)get_period (shown);
  if (capture->origin.has_wall_time)
    header.wall_time_ns = capsym_time_add (capture->begin_time, capture->origin.wall_offset_ns);
  header.duration_ns = MAX (capsym_capture_get_duration (capture), 0);
  pack (self, &header);
}

gboolean
capsym_write_pprof (CapsymExport *export, GError **error)
{
  g_autoptr (GHashTable) string_indices
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) mappings = g_array_new (FALSE, FALSE, sizeof (Pprof__Mapping));
  g_autoptr (GString) packed = g_string_new (NULL);
  g_autoptr (CapsymMapIndex) maps = capsym_map_index_new (export->symbolizer->processes);
  g_autoptr (GArray) columns = capsym_export_list_columns (export->stacks);
  Writer writer = { export->stacks,       packed,       string_indices,
                    .mappings = mappings, .maps = maps, .columns = columns };

  add_header (&writer, export);
  add_main_mapping (&writer);
  add_locations (&writer);
  for (guint i = 0; i < mappings->len; i++)
    PACK_ONE (&writer, mappings, &g_array_index (mappings, Pprof__Mapping, i));
  capsym_interner_clear (&writer.function_keys);
  capsym_interner_clear (&writer.mapping_keys);
  return write_samples (&writer, export->file, error);
}
