/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Parses the text of kallsyms. A kernel has over 100,000 lines, and a capture needs few of them. So
 * they are only stored here, and made into symbols when they are looked up. */
#include "symbols/capsym-kallsyms-private.h"

#include "base/capsym-io-private.h"

/* Enough for most kernels. The part that stays unused is never touched. */
#define USUAL_TEXT_SIZE (8 * CAPSYM_MIB)
#define SHORT_LINE_LENGTH 32

/* Of `ffffffff81000000 T `. */
#define ADDRESS_LENGTH 16
#define HEAD_LENGTH (ADDRESS_LENGTH + 3)

typedef struct
{
  CapsymKallsyms *kallsyms;
  gsize names_size;
  gsize max_names_size;
  guint max_lines;
  guint n_symbols;
} Parser;

static Parser
start_parser (CapsymKallsyms *kallsyms, gsize text_size)
{
  const Parser parser = { kallsyms, 0, text_size, text_size / SHORT_LINE_LENGTH + 1 };

  kallsyms->names = g_malloc (parser.max_names_size);
  kallsyms->lines = g_new (CapsymSortItem, parser.max_lines);
  kallsyms->modules = g_ptr_array_new ();
  kallsyms->strings = g_string_chunk_new (1024);
  g_ptr_array_add (kallsyms->modules, NULL);
  return parser;
}

/* Returns its index in the modules. */
static guint32
add_module (CapsymKallsyms *self, CapsymText word)
{
  if (word.length < 3 || word.at[0] != '[' || word.at[word.length - 1] != ']')
    return 0;

  const CapsymText name = { word.at + 1, word.length - 2 };
  const char *latest = self->modules->pdata[self->modules->len - 1];

  if (latest == NULL || !capsym_text_equal (name, latest))
    {
      g_autofree char *copy = g_strndup (name.at, name.length);
      g_ptr_array_add (self->modules, g_string_chunk_insert_const (self->strings, copy));
    }
  return self->modules->len - 1;
}

static void
make_room (Parser *parser, gsize name_size)
{
  CapsymKallsyms *self = parser->kallsyms;

  if (self->n_lines == parser->max_lines)
    self->lines = g_renew (CapsymSortItem, self->lines, parser->max_lines *= 2);
  if (parser->names_size + name_size > parser->max_names_size)
    self->names
        = g_realloc (self->names, parser->max_names_size = 2 * (parser->names_size + name_size));
}

static inline void
add_symbol (Parser *parser, guint64 address, char type, CapsymText name, CapsymText module)
{
  CapsymKallsyms *self = parser->kallsyms;

  parser->n_symbols++;

  /* Absolute symbols and the offsets of per-processor variables are no addresses. */
  if (address == 0 || (type | 0x20) == 'a' || capsym_name_is_mapping_symbol (name.at, name.length))
    return;
  make_room (parser, name.length + 2);

  const CapsymSortItem line = { address, parser->names_size + 1, add_module (self, module) };
  char *copy = self->names + line.value;

  copy[-1] = type;
  *(char *)mempcpy (copy, name.at, name.length) = '\0';
  parser->names_size += name.length + 2;
  self->lines[self->n_lines++] = line;
  if (line.extra == 0 && capsym_text_equal (name, "_text"))
    self->text_address = address;
  else if (line.extra == 0 && capsym_text_equal (name, "_stext"))
    self->stext_address = address;
}

static void
parse_line (Parser *parser, CapsymText text)
{
  CapsymKallsyms *self = parser->kallsyms;
  const CapsymText whole = text;
  guint64 address;
  const gboolean has_address = capsym_text_next_hex (&text, &address);
  const CapsymText type = capsym_text_next_word (&text);
  const CapsymText name = capsym_text_next_word (&text);

  if (has_address && type.length == 1 && name.length > 0)
    add_symbol (parser, address, *type.at, name, capsym_text_next_word (&text));

  /* Old kernels print a hidden address so, and nm prints none for what is undefined. */
  else if (capsym_text_has_prefix (whole, "(null)"))
    parser->n_symbols++;
  else if (self->odd_line == NULL && !capsym_text_has_prefix (whole, "#")
           && !capsym_text_has_prefix (whole, "U ") && !capsym_text_has_prefix (whole, "w "))
    self->odd_line = g_string_chunk_insert_len (
        self->strings, whole.at, (gssize)MIN (whole.length, CAPSYM_QUOTED_LINE_LENGTH));
}

/* Takes a line that is exactly as a 64-bit kernel prints one of its image, in a third of the time
 * that parse_line() needs. */
static inline gboolean
take_usual_line (Parser *parser, CapsymText *text)
{
  const char *head = text->at;
  guint32 high, low;

  if (text->length <= HEAD_LENGTH || head[ADDRESS_LENGTH] != ' '
      || !g_ascii_isalpha (head[ADDRESS_LENGTH + 1]) || head[ADDRESS_LENGTH + 2] != ' '
      || !capsym_text_read_hex32 (head, &high) || !capsym_text_read_hex32 (head + 8, &low))
    return FALSE;

  const CapsymText rest = { head + HEAD_LENGTH, text->length - HEAD_LENGTH };
  const gsize length = capsym_text_measure_printing (rest);

  if (length == 0 || length == rest.length || rest.at[length] != '\n')
    return FALSE;
  add_symbol (parser, (guint64)high << 32 | low, head[ADDRESS_LENGTH + 1],
              (CapsymText){ rest.at, length }, (CapsymText){ 0 });
  *text = (CapsymText){ rest.at + length + 1, rest.length - length - 1 };
  return TRUE;
}

static void
parse_lines (CapsymText text, gpointer parser)
{
  CapsymText line;

  while (text.length > 0)
    if (!take_usual_line (parser, &text) && capsym_text_next_line (&text, &line))
      parse_line (parser, line);
}

static gboolean
finish_parser (const Parser *parser, GError **error)
{
  if (parser->n_symbols == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("it has no line in the format of /proc/kallsyms, “ADDRESS TYPE "
                              "NAME”, in ASCII or UTF-8"));
      return FALSE;
    }
  parser->kallsyms->is_hidden = parser->kallsyms->n_lines == 0;
  capsym_kallsyms_sort_lines (parser->kallsyms);
  return TRUE;
}

CapsymKallsyms *
capsym_kallsyms_new (GBytes *text, GError **error)
{
  g_autoptr (CapsymKallsyms) self = g_atomic_rc_box_new0 (CapsymKallsyms);
  Parser parser = start_parser (self, g_bytes_get_size (text));

  parse_lines (capsym_text_from_bytes (text), &parser);
  return finish_parser (&parser, error) ? g_steal_pointer (&self) : NULL;
}

CapsymKallsyms *
capsym_kallsyms_new_from_path (const char *path, GError **error)
{
  g_autoptr (CapsymKallsyms) self = g_atomic_rc_box_new0 (CapsymKallsyms);
  Parser parser = start_parser (self, USUAL_TEXT_SIZE);

  if (!capsym_read_lines (path, parse_lines, &parser, error))
    return NULL;
  if (finish_parser (&parser, error))
    return g_steal_pointer (&self);

  g_autofree char *shown = g_filename_display_name (path);

  g_prefix_error (error, _ ("Cannot read “%s”: "), shown);
  return NULL;
}
