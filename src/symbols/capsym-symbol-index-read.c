/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-symbol-index-format-private.h"

#include "base/capsym-cursor-private.h"
#include "base/capsym-io-private.h"
#include "base/capsym-limits-private.h"

/* No real module is stored in fewer bytes. Each costs far more in memory, so a file of many tiny
 * ones is refused. */
#define MIN_MODULE_SIZE 64

/* An array of a dictionary. One that is absent, or of another type, is empty. */
typedef struct
{
  GVariant *value;
  gconstpointer data;
  gsize count;
} Rows;

static void
rows_clear (Rows *rows)
{
  g_clear_pointer (&rows->value, g_variant_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Rows, rows_clear)

static Rows
get_rows (GVariant *dictionary, const char *key, const char *row_type, gsize row_size)
{
  g_autoptr (GVariantType) type = g_variant_type_new_array (G_VARIANT_TYPE (row_type));
  Rows rows = { g_variant_lookup_value (dictionary, key, type) };

  if (rows.value != NULL)
    rows.data = g_variant_get_fixed_array (rows.value, &rows.count, row_size);
  return rows;
}

/* Each string is looked at and copied once, however many rows and modules name it. */
typedef struct
{
  Rows rows;
  GStringChunk *copies;
  GHashTable *names; /* these two by offset */
  GHashTable *files;
} Strings;

static void
strings_clear (Strings *strings)
{
  rows_clear (&strings->rows);
  g_hash_table_unref (strings->names);
  g_hash_table_unref (strings->files);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Strings, strings_clear)

static gboolean
read_strings (Strings *strings, GVariant *dictionary, GStringChunk *copies)
{
  const Rows rows = get_rows (dictionary, "strings", "y", 1);

  *strings
      = (Strings){ rows, copies, g_hash_table_new (NULL, NULL), g_hash_table_new (NULL, NULL) };
  return rows.count > 0 && ((const char *)rows.data)[rows.count - 1] == '\0';
}

/* NULL for offset 0, a string past the limit, and an offset at which no string starts. */
static const char *
get_string (const Strings *strings, guint32 offset, gboolean is_name)
{
  GHashTable *known = is_name ? strings->names : strings->files;
  const char *all = strings->rows.data, *copy = NULL;

  if (offset == 0 || offset >= strings->rows.count || all[offset - 1] != '\0'
      || g_hash_table_lookup_extended (known, GUINT_TO_POINTER (offset), NULL, (gpointer *)&copy))
    return copy;

  if (strnlen (all + offset, CAPSYM_MAX_NAME_LENGTH + 1) <= CAPSYM_MAX_NAME_LENGTH)
    copy = is_name ? capsym_name_clean (all + offset, strings->copies)
                   : g_string_chunk_insert_const (strings->copies, all + offset);
  g_hash_table_insert (known, GUINT_TO_POINTER (offset), (gpointer)copy);
  return copy;
}

static const char *
get_text (CapsymModule *module, GVariant *dictionary, const char *key)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (dictionary, key, G_VARIANT_TYPE_BYTESTRING);
  return value != NULL ? capsym_module_intern (module, g_variant_get_bytestring (value)) : NULL;
}

/* A module merges equal rows, so these return what each row became, or NULL if one is bad. */
static GPtrArray *
read_functions (CapsymModule *module, GVariant *dictionary, const Strings *strings)
{
  g_auto (Rows) rows = get_rows (dictionary, "functions", CAPSYM_STORED_FUNCTION_TYPE,
                                 sizeof (CapsymStoredFunction));
  g_auto (Rows) static_in = get_rows (dictionary, "static_in", "u", sizeof (guint32));
  g_autoptr (GPtrArray) functions = g_ptr_array_sized_new (rows.count);

  for (gsize i = 0; i < rows.count; i++)
    {
      const CapsymStoredFunction *row = (const CapsymStoredFunction *)rows.data + i;
      const guint32 file = i < static_in.count ? ((const guint32 *)static_in.data)[i] : 0;
      const CapsymFunction function
          = { .name = get_string (strings, row->name, TRUE),
              .offset = row->offset,
              .size = row->size,
              .vaddr = row->vaddr,
              .is_named = (row->flags & CAPSYM_STORED_FUNCTION_IS_NAMED) != 0,
              .static_in = get_string (strings, file, FALSE) };
      if (function.name == NULL)
        return NULL;
      g_ptr_array_add (functions, (gpointer)capsym_module_share_function (module, function));
    }
  return g_steal_pointer (&functions);
}

/* Item 0 is NULL, so that a stored reference is an index. */
static GPtrArray *
read_lines (CapsymModule *module, GVariant *dictionary, const Strings *strings,
            const GPtrArray *functions)
{
  g_auto (Rows) rows
      = get_rows (dictionary, "lines", CAPSYM_STORED_LINE_TYPE, sizeof (CapsymStoredLine));
  g_auto (Rows) start_lines = get_rows (dictionary, "start_lines", "u", sizeof (guint32));
  g_auto (Rows) callees = get_rows (dictionary, "callees", "u", sizeof (guint32));
  g_autoptr (GPtrArray) lines = g_ptr_array_sized_new (rows.count + 1);
  g_autofree guint16 *depths = g_new0 (guint16, rows.count + 1);

  g_ptr_array_add (lines, NULL);
  for (gsize i = 0; i < rows.count; i++)
    {
      const CapsymStoredLine *row = (const CapsymStoredLine *)rows.data + i;
      if (row->caller > i || depths[row->caller] > CAPSYM_MAX_INLINE_DEPTH)
        return NULL;
      depths[i + 1] = depths[row->caller] + 1;

      CapsymLine line
          = { NULL, get_string (strings, row->file, FALSE), row->line, lines->pdata[row->caller] };
      const guint32 callee = callees.count == rows.count ? ((const guint32 *)callees.data)[i] : 0;

      if (callee != 0 && callee <= functions->len)
        line.callee = functions->pdata[callee - 1];
      if (start_lines.count == rows.count)
        line.start_line = ((const guint32 *)start_lines.data)[i];
      if (line.caller != NULL && (line.inlined = get_string (strings, row->inlined, TRUE)) == NULL)
        line.inlined = CAPSYM_UNKNOWN_PLACEHOLDER;
      g_ptr_array_add (lines, (gpointer)capsym_module_share_line (module, line));
    }
  return g_steal_pointer (&lines);
}

static gboolean
read_ranges (GArray *ranges, GVariant *dictionary, const GPtrArray *functions,
             const GPtrArray *lines)
{
  g_auto (Rows) rows
      = get_rows (dictionary, "places", CAPSYM_STORED_RANGE_TYPE, sizeof (CapsymStoredRange));
  CapsymOffsetRange range = { 0 };

  for (gsize i = 0; i < rows.count; i++)
    {
      const CapsymStoredRange *row = (const CapsymStoredRange *)rows.data + i;
      if (row->function >= functions->len || row->line >= lines->len || (i > 0 && row->gap == 0)
          || !g_uint64_checked_add (&range.start, range.last, row->gap)
          || !g_uint64_checked_add (&range.last, range.start, row->extent))
        return FALSE;
      range.function = functions->pdata[row->function];
      range.line = lines->pdata[row->line];
      g_array_append_val (ranges, range);
    }
  return TRUE;
}

static gboolean
read_tables (CapsymModule *module, GVariant *dictionary, const Strings *strings, GArray *ranges)
{
  g_autoptr (GPtrArray) functions = read_functions (module, dictionary, strings);
  g_autoptr (GPtrArray) lines
      = functions != NULL ? read_lines (module, dictionary, strings, functions) : NULL;

  return lines != NULL && read_ranges (ranges, dictionary, functions, lines);
}

gboolean
capsym_module_unpack_tables (CapsymModule *module, GVariant *tables, GArray *ranges)
{
  g_auto (Strings) strings = { 0 };

  return read_strings (&strings, tables, module->strings)
         && read_tables (module, tables, &strings, ranges);
}

gboolean
capsym_module_fill_ranges (CapsymModule *module, GVariant *tables)
{
  g_autoptr (GArray) found
      = g_array_sized_new (FALSE, FALSE, sizeof (CapsymOffsetRange), module->ranges->len);
  CapsymOffsetRange *own = (CapsymOffsetRange *)module->ranges->data;

  if (!capsym_module_unpack_tables (module, tables, found))
    return FALSE;
  for (guint i = 0; i < found->len; i++)
    {
      const CapsymOffsetRange *from = &g_array_index (found, CapsymOffsetRange, i);

      /* Nearly always, the two have the same ranges. */
      CapsymOffsetRange *range
          = i < module->ranges->len && own[i].start == from->start
                ? &own[i]
                : (CapsymOffsetRange *)capsym_module_find_range (module, from->start);

      if (range != NULL)
        *range = (CapsymOffsetRange){ range->start, range->last, from->function, from->line };
    }
  return TRUE;
}

static gboolean
read_module (CapsymSymbolIndex *self, GVariant *dictionary, const Strings *strings)
{
  CapsymModule *module = capsym_symbol_index_add_module (self, CAPSYM_MODULE_UNKNOWN, NULL);

  module->kind = capsym_module_kind_from_keyword (get_text (module, dictionary, "kind"));
  module->problem = capsym_problem_from_keyword (get_text (module, dictionary, "problem"));
  for (gsize i = 0; i < G_N_ELEMENTS (capsym_stored_texts); i++)
    G_STRUCT_MEMBER (const char *, module, capsym_stored_texts[i].offset)
        = get_text (module, dictionary, capsym_stored_texts[i].key);

  g_variant_lookup (dictionary, "text_address", "t", &module->text_vaddr);

  return module->path != NULL && read_tables (module, dictionary, strings, module->ranges);
}

static gboolean
read_mappings (CapsymSymbolIndex *self, GVariant *root)
{
  g_auto (Rows) rows
      = get_rows (root, "mappings", CAPSYM_STORED_MAPPING_TYPE, sizeof (CapsymStoredMapping));

  for (gsize i = 0; i < rows.count; i++)
    {
      const CapsymStoredMapping *row = (const CapsymStoredMapping *)rows.data + i;
      if (row->module >= self->modules->len || row->context >= CAPSYM_N_CONTEXTS)
        return FALSE;

      const CapsymMapping mapping
          = { row->span, row->offset, row->pid, row->context, self->modules->pdata[row->module] };
      g_array_append_val (self->mappings, mapping);
    }
  return rows.value != NULL;
}

static gboolean
read_root (CapsymSymbolIndex *self, GVariant *root)
{
  g_auto (Strings) strings = { 0 };
  g_autoptr (GVariant) modules
      = g_variant_lookup_value (root, "modules", G_VARIANT_TYPE ("aa{sv}"));

  if (!read_strings (&strings, root, self->strings) || modules == NULL
      || g_variant_n_children (modules) > g_variant_get_size (modules) / MIN_MODULE_SIZE)
    return FALSE;
  for (gsize i = 0; i < g_variant_n_children (modules); i++)
    {
      g_autoptr (GVariant) module = g_variant_get_child_value (modules, i);
      if (!read_module (self, module, &strings))
        return FALSE;
    }
  g_variant_lookup (root, "kernel_range", "(tt)", &self->kernel_range.start,
                    &self->kernel_range.end);
  return read_mappings (self, root);
}

CapsymSymbolIndex *
capsym_symbol_index_new_from_bytes (GBytes *bytes, GError **error)
{
  g_autoptr (GBytes) plain = capsym_gunzip (bytes, error);
  if (plain == NULL)
    {
      g_prefix_error_literal (error, _ ("The capture’s symbol index is damaged: "));
      return NULL;
    }

  CapsymCursor prefix = capsym_cursor_for_bytes (plain, G_BYTE_ORDER == G_BIG_ENDIAN);
  const guint32 version = capsym_cursor_u32 (&prefix);
  capsym_cursor_u32 (&prefix);
  if (version > CAPSYM_INDEX_VERSION)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                   _ ("The capture’s symbol index has version %u, which needs a newer capsym"),
                   version);
      return NULL;
    }

  g_autoptr (CapsymSymbolIndex) self = capsym_symbol_index_new ();
  g_autoptr (GBytes) body
      = g_bytes_new_from_bytes (plain, g_bytes_get_size (plain) - prefix.left, prefix.left);
  g_autoptr (GVariant) stored
      = g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE_VARDICT, body, FALSE));
  g_autoptr (GVariant) root = capsym_variant_dup_swapped_if_big_endian (stored);
  if (version == 0 || !read_root (self, root))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("The capture’s symbol index is damaged"));
      return NULL;
    }
  capsym_symbol_index_finish (self);
  return g_steal_pointer (&self);
}
