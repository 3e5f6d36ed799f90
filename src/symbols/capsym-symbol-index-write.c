/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-symbol-index-format-private.h"

#include "base/capsym-io-private.h"
#include "symbols/capsym-string-pool-private.h"

/* Takes @rows. */
static void
add_rows (GVariantBuilder *dictionary, const char *key, const char *row_type, gpointer rows,
          gsize size)
{
  g_autoptr (GVariantType) type = g_variant_type_new_array (G_VARIANT_TYPE (row_type));
  g_variant_builder_add (dictionary, "{sv}", key,
                         g_variant_new_from_data (type, rows, size, TRUE, g_free, rows));
}

static void
add_text (GVariantBuilder *dictionary, const char *key, const char *text)
{
  if (text != NULL)
    g_variant_builder_add (dictionary, "{sv}", key, g_variant_new_bytestring (text));
}

static guint32
refer_to_line (const CapsymLine *line)
{
  return line != NULL ? line->index + 1 : 0;
}

static void
add_functions (GVariantBuilder *dictionary, const GPtrArray *functions, CapsymStringPool *strings)
{
  CapsymStoredFunction *rows = g_new (CapsymStoredFunction, functions->len);

  for (guint i = 0; i < functions->len; i++)
    {
      const CapsymFunction *function = functions->pdata[i];
      rows[i] = (CapsymStoredFunction){ function->offset, function->size, function->vaddr,
                                        capsym_string_pool_add (strings, function->name),
                                        function->is_named ? CAPSYM_STORED_FUNCTION_IS_NAMED : 0 };
    }
  add_rows (dictionary, "functions", CAPSYM_STORED_FUNCTION_TYPE, rows,
            functions->len * sizeof *rows);
}

/* Many lines share one name, which may be kilobytes long. A module interns its strings, so @offsets
 * can find them by their addresses. */
static guint32
add_interned (CapsymStringPool *strings, GHashTable *offsets, const char *string)
{
  guint32 offset = GPOINTER_TO_UINT (g_hash_table_lookup (offsets, string));

  if (offset == 0 && (offset = capsym_string_pool_add (strings, string)) != 0)
    g_hash_table_insert (offsets, (gpointer)string, GUINT_TO_POINTER (offset));
  return offset;
}

static void
add_lines (GVariantBuilder *dictionary, const GPtrArray *lines, CapsymStringPool *strings)
{
  CapsymStoredLine *rows = g_new (CapsymStoredLine, lines->len);
  guint32 *start_lines = g_new (guint32, lines->len);
  g_autofree guint32 *callees = NULL;
  g_autoptr (GHashTable) offsets = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < lines->len; i++)
    {
      const CapsymLine *line = lines->pdata[i];
      const guint32 inlined = add_interned (strings, offsets, line->inlined);
      rows[i] = (CapsymStoredLine){ inlined, add_interned (strings, offsets, line->file),
                                    line->line, refer_to_line (line->caller) };
      start_lines[i] = line->start_line;
      if (line->callee != NULL && callees == NULL)
        callees = g_new0 (guint32, lines->len);
      if (line->callee != NULL)
        callees[i] = line->callee->index + 1;
    }
  add_rows (dictionary, "lines", CAPSYM_STORED_LINE_TYPE, rows, lines->len * sizeof *rows);
  add_rows (dictionary, "start_lines", "u", start_lines, lines->len * sizeof *start_lines);
  if (callees != NULL)
    add_rows (dictionary, "callees", "u", g_steal_pointer (&callees),
              lines->len * sizeof (guint32));
}

static void
add_ranges (GVariantBuilder *dictionary, const GArray *ranges)
{
  CapsymStoredRange *rows = g_new (CapsymStoredRange, ranges->len);
  guint64 last = 0;
  gsize count = 0;

  for (guint i = 0; i < ranges->len; i++)
    {
      const CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      if (range->function == NULL)
        continue;
      rows[count++] = (CapsymStoredRange){ range->start - last, range->last - range->start,
                                           range->function->index, refer_to_line (range->line) };
      last = range->last;
    }
  add_rows (dictionary, "places", CAPSYM_STORED_RANGE_TYPE, rows, count * sizeof *rows);
}

static void
add_tables (GVariantBuilder *dictionary, const CapsymModule *module, CapsymStringPool *strings)
{
  add_functions (dictionary, module->functions, strings);
  add_lines (dictionary, module->lines, strings);
  add_ranges (dictionary, module->ranges);
}

static void
add_strings (GVariantBuilder *dictionary, const CapsymStringPool *strings)
{
  const gsize size = capsym_string_pool_get_size (strings);

  add_rows (dictionary, "strings", "y", g_memdup2 (capsym_string_pool_get_data (strings), size),
            size);
}

GVariant *
capsym_module_pack_tables (const CapsymModule *module)
{
  g_autoptr (CapsymStringPool) strings = capsym_string_pool_new ();
  GVariantBuilder dictionary = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  const GPtrArray *functions = module->functions;
  guint32 *static_in = g_new (guint32, functions->len);

  add_tables (&dictionary, module, strings);
  for (guint i = 0; i < functions->len; i++)
    static_in[i] = capsym_string_pool_add (
        strings, ((const CapsymFunction *)functions->pdata[i])->static_in);
  add_rows (&dictionary, "static_in", "u", static_in, functions->len * sizeof *static_in);
  add_strings (&dictionary, strings);
  return g_variant_builder_end (&dictionary);
}

static GVariant *
pack_module (const CapsymModule *module, CapsymStringPool *strings)
{
  GVariantBuilder dictionary = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  add_text (&dictionary, "kind", capsym_module_kind_get_keyword (module->kind));
  add_text (&dictionary, "problem", capsym_problem_get_keyword (module->problem));
  for (gsize i = 0; i < G_N_ELEMENTS (capsym_stored_texts); i++)
    add_text (&dictionary, capsym_stored_texts[i].key,
              G_STRUCT_MEMBER (const char *, module, capsym_stored_texts[i].offset));
  if (module->text_vaddr != 0)
    g_variant_builder_add (&dictionary, "{sv}", "text_address",
                           g_variant_new_uint64 (module->text_vaddr));
  add_tables (&dictionary, module, strings);
  return g_variant_builder_end (&dictionary);
}

static void
add_mappings (GVariantBuilder *dictionary, const GArray *mappings)
{
  CapsymStoredMapping *rows = g_new (CapsymStoredMapping, mappings->len);

  for (guint i = 0; i < mappings->len; i++)
    {
      const CapsymMapping *mapping = &g_array_index (mappings, CapsymMapping, i);
      rows[i] = (CapsymStoredMapping){ mapping->span,    mapping->offset,        mapping->pid,
                                       mapping->context, mapping->module->index, 0 };
    }
  add_rows (dictionary, "mappings", CAPSYM_STORED_MAPPING_TYPE, rows, mappings->len * sizeof *rows);
}

GBytes *
capsym_symbol_index_to_bytes (const CapsymSymbolIndex *self, GError **error)
{
  g_autoptr (CapsymStringPool) strings = capsym_string_pool_new ();
  GVariantBuilder dictionary = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder modules = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  for (guint i = 0; i < self->modules->len; i++)
    g_variant_builder_add_value (&modules, pack_module (self->modules->pdata[i], strings));
  g_variant_builder_add (&dictionary, "{sv}", "modules", g_variant_builder_end (&modules));
  add_mappings (&dictionary, self->mappings);
  g_variant_builder_add (&dictionary, "{sv}", "kernel_range",
                         g_variant_new ("(tt)", self->kernel_range.start, self->kernel_range.end));
  add_strings (&dictionary, strings);

  g_autoptr (GVariant) native = g_variant_ref_sink (g_variant_builder_end (&dictionary));
  g_autoptr (GVariant) root = capsym_variant_dup_swapped_if_big_endian (native);
  const gsize size = CAPSYM_INDEX_PREFIX_SIZE + g_variant_get_size (root);
  if (size > CAPSYM_MAX_UNPACKED_SIZE)
    {
      capsym_set_too_large_error (error);
      g_prefix_error_literal (error, _ ("Cannot store the symbol index: "));
      return NULL;
    }

  guint32 *plain = g_malloc0 (size);
  plain[0] = GUINT32_TO_LE (CAPSYM_INDEX_VERSION);
  g_variant_store (root, (guint8 *)plain + CAPSYM_INDEX_PREFIX_SIZE);
  g_autoptr (GBytes) bytes = g_bytes_new_take (plain, size);
  return capsym_gzip (bytes, error);
}
