/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-kallsyms-private.h"

#include "base/capsym-huge-pages-private.h"
#include "base/capsym-io-private.h"
#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"

#define LAST_SYMBOL_SIZE 4096
#define MAX_VARIABLE_SIZE (64 * CAPSYM_MIB)
#define MAX_MODULE_VARIABLE_SIZE (CAPSYM_MIB / 4)
#define SHORT_LINE_LENGTH 40
#define END_MARKER "__capsym_end"

/* A line that is no function still ends the one before it. */
typedef struct
{
  CapsymKallsyms *kallsyms;
  gsize names_size;
  GArray *lines;      /* CapsymSortItem: the address, the name's offset, and the module's index */
  GPtrArray *modules; /* one for each change from a line to the next; NULL is the first */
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

/* Returns its offset in the names. The type goes in the byte before it. */
static guint32
add_name (Parser *parser, char type, CapsymText name)
{
  char *at = parser->kallsyms->names + parser->names_size;

  *at = type;
  memcpy (at + 1, name.at, name.length);
  at[1 + name.length] = '\0';
  parser->names_size += name.length + 2;
  return at + 1 - parser->kallsyms->names;
}

static const char *
get_name (const Parser *parser, const CapsymSortItem *line)
{
  return parser->kallsyms->names + line->value;
}

static char
get_type (const char *name)
{
  return name[-1];
}

static const char *
get_module (const Parser *parser, const CapsymSortItem *line)
{
  return parser->modules->pdata[line->extra];
}

/* Of several names for one address the highest rank is shown: public before local, then fewer
 * leading underscores. What is no function has rank 0. */
static guint32
rank_symbol (const char *name)
{
  const char type = get_type (name);

  if (type != 'T' && type != 't' && type != 'W' && type != 'w')
    return 0;

  guint32 underscores = 0;
  while (underscores < 15 && name[underscores] == '_')
    underscores++;

  const CapsymText text = { name, underscores > 0 ? strlen (name) : 0 };

  if (ends_text (text))
    return 0;
  if (is_section_mark (text))
    return 1;
  return (type == 'T' ? 64 : type == 't' ? 32 : 48) - underscores;
}

/* Returns its index in the parser's modules. */
static guint32
add_module (Parser *parser, CapsymText word)
{
  if (word.length < 3 || word.at[0] != '[' || word.at[word.length - 1] != ']')
    return 0;

  const CapsymText name = { word.at + 1, word.length - 2 };
  const char *latest = parser->modules->pdata[parser->modules->len - 1];

  if (latest == NULL || !capsym_text_equal (name, latest))
    {
      g_autofree char *copy = g_strndup (name.at, name.length);
      g_ptr_array_add (parser->modules,
                       g_string_chunk_insert_const (parser->kallsyms->strings, copy));
    }
  return parser->modules->len - 1;
}

static void
parse_line (Parser *parser, CapsymText text)
{
  const CapsymText whole = text;
  guint64 address;
  const gboolean has_address = capsym_text_next_hex (&text, &address);
  const CapsymText type = capsym_text_next_word (&text);
  const CapsymText name = capsym_text_next_word (&text);

  if (!has_address || type.length != 1 || name.length == 0)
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
      || capsym_name_is_mapping_symbol (name.at, name.length))
    return;

  const CapsymSortItem line = { address, add_name (parser, *type.at, name),
                                add_module (parser, capsym_text_next_word (&text)) };

  if (*name.at == '_' && line.extra == 0)
    {
      if (capsym_text_equal (name, "_text"))
        parser->kallsyms->text_address = address;
      else if (capsym_text_equal (name, "_stext"))
        parser->kallsyms->stext_address = address;
    }
  g_array_append_val (parser->lines, line);
}

/* The linker's names for the ends of sections start with an underscore. A variable reaches to the
 * next symbol, unless that is so far that other memory lies between. */
static void
add_variable (Parser *parser, const CapsymSortItem *first, const CapsymSortItem *next)
{
  for (const CapsymSortItem *line = first; line < next; line++)
    {
      const CapsymKernelSymbol variable
          = { line->key, next->key, get_name (parser, line), get_module (parser, line) };

      if (strchr ("bBdD", get_type (variable.name)) == NULL || *variable.name == '_'
          || *variable.name == '.')
        continue;
      if (get_module (parser, next) == variable.module
          && variable.end - variable.start
                 <= (variable.module != NULL ? MAX_MODULE_VARIABLE_SIZE : MAX_VARIABLE_SIZE))
        g_array_append_val (parser->kallsyms->variables, variable);
      return;
    }
}

/* @next is the first line of a higher address, or NULL. */
static void
add_function (Parser *parser, const CapsymSortItem *line, const CapsymSortItem *next)
{
  CapsymKernelSymbol symbol = { line->key, capsym_address_add (line->key, LAST_SYMBOL_SIZE),
                                get_name (parser, line), get_module (parser, line) };

  /* Each BPF program is an allocation of its own, so the next one says nothing of its size. */
  if (next != NULL && get_module (parser, next) == symbol.module
      && g_strcmp0 (symbol.module, CAPSYM_BPF_MODULE) != 0)
    symbol.end = next->key;
  else if (next != NULL)
    symbol.end = MIN (symbol.end, next->key);
  g_array_append_val (parser->kallsyms->symbols, symbol);
}

static void
list_symbols (Parser *parser)
{
  CapsymSortItem *lines = (CapsymSortItem *)parser->lines->data;
  const guint count = parser->lines->len;
  GArray *symbols = g_array_sized_new (FALSE, FALSE, sizeof (CapsymKernelSymbol), count);

  capsym_sort_items (lines, count);
  capsym_huge_pages_prefault (symbols->data, count * sizeof (CapsymKernelSymbol));
  parser->kallsyms->symbols = symbols;
  for (guint first = 0, next = 0; first < count; first = next)
    {
      const CapsymSortItem *best = &lines[first];
      guint32 best_rank = 0;
      gboolean text_ends = FALSE;

      for (; next < count && lines[next].key == best->key; next++)
        {
          const char *name = get_name (parser, &lines[next]);
          const guint32 rank = rank_symbol (name);

          /* Ties go by the alphabet, so that the order of the lines does not matter. */
          if (rank != best_rank ? rank > best_rank : strcmp (name, get_name (parser, best)) < 0)
            {
              best = &lines[next];
              best_rank = rank;
            }
          text_ends |= rank == 0;
        }
      if (best_rank > 1 || (best_rank == 1 && !text_ends))
        add_function (parser, best, next < count ? &lines[next] : NULL);
      else if (best_rank == 0 && next < count)
        add_variable (parser, &lines[first], &lines[next]);
    }
}

CapsymKallsyms *
capsym_kallsyms_new (GBytes *text, GError **error)
{
  g_autoptr (CapsymKallsyms) self = g_atomic_rc_box_new0 (CapsymKallsyms);
  const guint n_expected = g_bytes_get_size (text) / SHORT_LINE_LENGTH;
  g_autoptr (GArray) lines = g_array_sized_new (FALSE, FALSE, sizeof (CapsymSortItem), n_expected);
  g_autoptr (GPtrArray) modules = g_ptr_array_new ();
  Parser parser = { self, 0, lines, modules };
  CapsymText rest = capsym_text_from_bytes (text), line;

  self->variables = g_array_new (FALSE, FALSE, sizeof (CapsymKernelSymbol));
  self->strings = g_string_chunk_new (1024);

  /* A name with its type is shorter than its line: about half of it. */
  self->names = g_malloc (rest.length);
  capsym_huge_pages_prefault (self->names, rest.length / 2);
  capsym_huge_pages_prefault (lines->data, n_expected * sizeof (CapsymSortItem));
  g_ptr_array_add (modules, NULL);
  while (capsym_text_next_line (&rest, &line))
    parse_line (&parser, line);
  if (parser.n_symbols == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("it has no line in the format of /proc/kallsyms, “ADDRESS TYPE "
                              "NAME”, in ASCII or UTF-8"));
      return NULL;
    }
  self->is_hidden = lines->len == 0;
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
  g_clear_pointer (&self->symbols, g_array_unref);
  g_array_unref (self->variables);
  g_string_chunk_free (self->strings);
  g_free (self->names);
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
