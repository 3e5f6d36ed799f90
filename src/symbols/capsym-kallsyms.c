/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-kallsyms-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"

#define LAST_SYMBOL_SIZE 4096
#define MAX_VARIABLE_SIZE (64 * CAPSYM_MIB)
#define MAX_MODULE_VARIABLE_SIZE (CAPSYM_MIB / 4)
#define SHORT_LINE_LENGTH 40
#define END_MARKER "__capsym_end"

/* A line that is no function still ends the one before it. Its rank is 0. */
typedef struct
{
  CapsymText name;
  const char *module;
  char type;
} Line;

typedef struct
{
  CapsymKallsyms *kallsyms;
  GArray *lines;
  GArray *order;      /* CapsymSortItem: the address, the index of its line, and its rank */
  const char *module; /* of the latest line that had one */
  guint n_symbols;
} Parser;

static gboolean
has_prefix (CapsymText text, const char *prefix)
{
  return text.length >= strlen (prefix) && memcmp (text.at, prefix, strlen (prefix)) == 0;
}

static gboolean
has_suffix (CapsymText text, const char *suffix)
{
  const gsize length = strlen (suffix);
  return text.length >= length && memcmp (text.at + text.length - length, suffix, length) == 0;
}

/* The linker's names for where text stops. */
static gboolean
ends_text (CapsymText name)
{
  return capsym_text_equal (name, "_etext") || capsym_text_equal (name, "_einittext")
         || capsym_text_equal (name, "__init_end") || capsym_text_equal (name, "_end");
}

/* The linker's names for where a section of text starts or stops: any function there is better. */
static gboolean
is_section_mark (CapsymText name)
{
  return has_suffix (name, "_text_start") || has_suffix (name, "_text_end")
         || has_prefix (name, "__start_") || has_prefix (name, "__stop_")
         || has_suffix (name, "__text") || capsym_text_equal (name, "_text")
         || capsym_text_equal (name, "_stext") || capsym_text_equal (name, "_sinittext");
}

/* Of several names for one address the highest rank is shown: public before local, then fewer
 * leading underscores. */
static guint32
rank_symbol (char type, CapsymText name)
{
  if (type != 'T' && type != 't' && type != 'W' && type != 'w')
    return 0;

  guint32 underscores = 0;
  while (underscores < MIN (name.length, 15) && name.at[underscores] == '_')
    underscores++;
  if (underscores > 0 && ends_text (name))
    return 0;
  if (underscores > 0 && is_section_mark (name))
    return 1;
  return (type == 'T' ? 64 : type == 't' ? 32 : 48) - underscores;
}

static const char *
intern_module (Parser *parser, CapsymText word)
{
  if (word.length < 3 || word.at[0] != '[' || word.at[word.length - 1] != ']')
    return NULL;

  const CapsymText name = { word.at + 1, word.length - 2 };
  if (parser->module == NULL || !capsym_text_equal (name, parser->module))
    {
      g_autofree char *copy = g_strndup (name.at, name.length);
      parser->module = g_string_chunk_insert_const (parser->kallsyms->strings, copy);
    }
  return parser->module;
}

static void
parse_line (Parser *parser, CapsymText text)
{
  const CapsymText whole = text;
  guint64 address;
  const gboolean has_address = capsym_text_next_hex (&text, &address);
  const CapsymText type = capsym_text_next_word (&text);
  Line line = { capsym_text_next_word (&text) };

  if (!has_address || type.length != 1 || line.name.length == 0)
    {
      /* Old kernels print a hidden address so, and nm prints none for what is undefined. */
      parser->n_symbols += has_prefix (whole, "(null)");
      if (parser->kallsyms->odd_line == NULL && !has_prefix (whole, "#")
          && !has_prefix (whole, "(null)") && !has_prefix (whole, "U ")
          && !has_prefix (whole, "w "))
        parser->kallsyms->odd_line
            = g_string_chunk_insert_len (parser->kallsyms->strings, whole.at,
                                         (gssize)MIN (whole.length, CAPSYM_QUOTED_LINE_LENGTH));
      return;
    }
  parser->n_symbols++;

  /* Absolute symbols and the offsets of per-processor variables are no addresses. */
  if (address == 0 || (*type.at | 0x20) == 'a'
      || capsym_name_is_mapping_symbol (line.name.at, line.name.length))
    return;

  line.type = *type.at;
  line.module = intern_module (parser, capsym_text_next_word (&text));
  if (*line.name.at == '_' && line.module == NULL)
    {
      if (capsym_text_equal (line.name, "_text"))
        parser->kallsyms->text_address = address;
      else if (capsym_text_equal (line.name, "_stext"))
        parser->kallsyms->stext_address = address;
    }

  const CapsymSortItem key = { address, parser->lines->len, rank_symbol (*type.at, line.name) };
  g_array_append_val (parser->order, key);
  g_array_append_val (parser->lines, line);
}

/* Ties go by the alphabet, so that the order of the lines does not matter. */
static gboolean
is_better (const Line *lines, const CapsymSortItem *candidate, const CapsymSortItem *best)
{
  if (candidate->extra != best->extra)
    return candidate->extra > best->extra;

  const CapsymText left = lines[candidate->value].name, right = lines[best->value].name;
  const int order = memcmp (left.at, right.at, MIN (left.length, right.length));
  return order != 0 ? order < 0 : left.length < right.length;
}

/* The linker's names for the ends of sections start with an underscore. A variable reaches to the
 * next symbol, unless that is so far that other memory lies between. */
static void
add_variable (Parser *parser, const CapsymSortItem *first, const CapsymSortItem *next)
{
  const Line *lines = (const Line *)parser->lines->data, *best = NULL;

  for (const CapsymSortItem *item = first; item < next; item++)
    {
      const Line *line = &lines[item->value];

      if (strchr ("bBdD", line->type) != NULL && *line->name.at != '_' && *line->name.at != '.'
          && best == NULL)
        best = line;
    }
  if (best == NULL || lines[next->value].module != best->module
      || next->key - first->key
             > (best->module != NULL ? MAX_MODULE_VARIABLE_SIZE : MAX_VARIABLE_SIZE))
    return;

  const CapsymKernelSymbol variable
      = { first->key, next->key,
          g_string_chunk_insert_len (parser->kallsyms->strings, best->name.at,
                                     (gssize)best->name.length),
          best->module };

  g_array_append_val (parser->kallsyms->variables, variable);
}

static void
list_symbols (Parser *parser)
{
  CapsymSortItem *order = (CapsymSortItem *)parser->order->data;
  const Line *lines = (const Line *)parser->lines->data;
  const guint count = parser->order->len;

  capsym_sort_items (order, count);
  for (guint first = 0, next = 0; first < count; first = next)
    {
      const CapsymSortItem *best = &order[first];
      gboolean text_ends = FALSE;
      for (; next < count && order[next].key == best->key; next++)
        {
          if (is_better (lines, &order[next], best))
            best = &order[next];
          text_ends |= order[next].extra == 0;
        }
      if (best->extra == 0 && next < count)
        add_variable (parser, &order[first], &order[next]);
      if (best->extra == 0 || (best->extra == 1 && text_ends))
        continue;

      const Line *line = &lines[best->value];
      CapsymKernelSymbol symbol
          = { best->key, capsym_address_add (best->key, LAST_SYMBOL_SIZE), NULL, line->module };

      /* Each BPF program is an allocation of its own, so the next one says nothing of its size. */
      if (next < count && lines[order[next].value].module == line->module
          && g_strcmp0 (line->module, CAPSYM_BPF_MODULE) != 0)
        symbol.end = order[next].key;
      else if (next < count)
        symbol.end = MIN (symbol.end, order[next].key);
      symbol.name = g_string_chunk_insert_len (parser->kallsyms->strings, line->name.at,
                                               (gssize)line->name.length);
      g_array_append_val (parser->kallsyms->symbols, symbol);
    }
}

CapsymKallsyms *
capsym_kallsyms_new (GBytes *text, GError **error)
{
  g_autoptr (CapsymKallsyms) self = g_atomic_rc_box_new0 (CapsymKallsyms);
  const guint n_expected = g_bytes_get_size (text) / SHORT_LINE_LENGTH;
  g_autoptr (GArray) lines = g_array_sized_new (FALSE, FALSE, sizeof (Line), n_expected);
  g_autoptr (GArray) order = g_array_sized_new (FALSE, FALSE, sizeof (CapsymSortItem), n_expected);
  Parser parser = { self, lines, order };
  CapsymText rest = capsym_text_from_bytes (text), line;

  self->symbols = g_array_sized_new (FALSE, FALSE, sizeof (CapsymKernelSymbol), n_expected);
  self->variables = g_array_new (FALSE, FALSE, sizeof (CapsymKernelSymbol));
  self->strings = g_string_chunk_new (65536);
  while (capsym_text_next_line (&rest, &line))
    parse_line (&parser, line);
  if (parser.n_symbols == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("it has no line in the format of /proc/kallsyms, “ADDRESS TYPE "
                              "NAME”, in ASCII or UTF-8"));
      return NULL;
    }
  self->is_hidden = order->len == 0;
  list_symbols (&parser);
  return g_steal_pointer (&self);
}

CapsymKallsyms *
capsym_kallsyms_new_from_path (const char *path, GError **error)
{
  g_autoptr (GBytes) text = capsym_read_file (path, error);
  if (text == NULL)
    return NULL;

  CapsymKallsyms *self = capsym_kallsyms_new (text, error);
  if (self == NULL)
    {
      g_autofree char *shown = g_filename_display_name (path);
      g_prefix_error (error, _ ("Cannot read “%s”: "), shown);
    }
  return self;
}

CapsymKallsyms *
capsym_kallsyms_ref (CapsymKallsyms *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_kallsyms (gpointer data)
{
  CapsymKallsyms *self = data;
  g_array_unref (self->symbols);
  g_array_unref (self->variables);
  g_string_chunk_free (self->strings);
}

void
capsym_kallsyms_unref (CapsymKallsyms *self)
{
  g_atomic_rc_box_release_full (self, clear_kallsyms);
}

const CapsymKernelSymbol *
capsym_kallsyms_find (const CapsymKallsyms *self, guint64 address)
{
  const CapsymKernelSymbol *symbol = capsym_array_find_floor (self->symbols, address);
  return symbol != NULL && address < symbol->end ? symbol : NULL;
}

static void
append_line (GString *text, guint64 address, char type, const char *name, const char *module)
{
  g_string_append_printf (text, "%016" G_GINT64_MODIFIER "x %c %s", address, type, name);
  if (module != NULL)
    g_string_append_printf (text, "\t[%s]", module);
  g_string_append_c (text, '\n');
}

static gboolean
is_same_symbol (const CapsymKernelSymbol *a, const CapsymKernelSymbol *b)
{
  return a->start == b->start && a->end == b->end && g_str_equal (a->name, b->name)
         && g_strcmp0 (a->module, b->module) == 0;
}

GBytes *
capsym_kallsyms_format (GArray *symbols)
{
  GString *text = g_string_new (NULL);
  const CapsymKernelSymbol *last = NULL;

  g_array_sort (symbols, capsym_compare_keys);
  for (guint i = 0; i < symbols->len;)
    {
      const CapsymKernelSymbol *symbol = &g_array_index (symbols, CapsymKernelSymbol, i++);
      gboolean is_sole = TRUE;

      for (guint64 end = symbol->end;
           i < symbols->len && g_array_index (symbols, CapsymKernelSymbol, i).start < end; i++)
        {
          const CapsymKernelSymbol *other = &g_array_index (symbols, CapsymKernelSymbol, i);
          is_sole &= is_same_symbol (symbol, other);
          end = MAX (end, other->end);
        }
      if (!is_sole)
        continue;

      if (last != NULL && last->end != symbol->start)
        append_line (text, last->end, 'd', END_MARKER, last->module);
      append_line (text, symbol->start, 'T', symbol->name, symbol->module);
      last = symbol;
    }
  if (last != NULL)
    append_line (text, last->end, 'd', END_MARKER, last->module);
  return g_string_free_to_bytes (text);
}
