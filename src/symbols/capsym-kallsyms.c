/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-kallsyms-private.h"

#include "base/capsym-text-private.h"

#define LAST_SYMBOL_SIZE 4096
#define MAX_VARIABLE_SIZE (64 * CAPSYM_MIB)
#define MAX_MODULE_VARIABLE_SIZE (CAPSYM_MIB / 4)
#define END_MARKER "__capsym_end"

/* The type of a line that names nothing, and only ends the symbol before it. */
#define BOUNDARY_TYPE '?'

CapsymKallsyms *
capsym_kallsyms_ref (CapsymKallsyms *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_kallsyms (gpointer data)
{
  CapsymKallsyms *self = data;

  g_free (self->lines);
  g_free (self->names);
  g_ptr_array_unref (self->modules);
  g_string_chunk_free (self->strings);
}

void
capsym_kallsyms_unref (CapsymKallsyms *self)
{
  g_atomic_rc_box_release_full (self, clear_kallsyms);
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
  return capsym_text_has_suffix (name, "_text_start") || capsym_text_has_suffix (name, "_text_end")
         || capsym_text_has_prefix (name, "__start_") || capsym_text_has_prefix (name, "__stop_")
         || capsym_text_has_suffix (name, "__text") || capsym_text_equal (name, "_text")
         || capsym_text_equal (name, "_stext") || capsym_text_equal (name, "_sinittext");
}

static char *
get_name (const CapsymKallsyms *self, const CapsymSortItem *line)
{
  return self->names + line->value;
}

static char
get_type (const char *name)
{
  return name[-1];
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

/* The linker's names for the ends of sections start with an underscore. */
static gboolean
is_variable (const char *name)
{
  return strchr ("bBdD", get_type (name)) != NULL && *name != '_' && *name != '.';
}

/* The line that stands for those from @first up to @end, which have one address. */
static CapsymSortItem
choose_alias (CapsymKallsyms *self, const CapsymSortItem *first, const CapsymSortItem *end)
{
  const CapsymSortItem *best = first, *variable = NULL;
  guint32 best_rank = 0;
  gboolean text_ends = FALSE;

  for (const CapsymSortItem *line = first; line < end; line++)
    {
      const char *name = get_name (self, line);
      const guint32 rank = rank_symbol (name);

      /* Ties go by the alphabet, so that the order of the lines does not matter. */
      if (rank != best_rank ? rank > best_rank : strcmp (name, get_name (self, best)) < 0)
        {
          best = line;
          best_rank = rank;
        }
      text_ends |= rank == 0;
      if (variable == NULL && is_variable (name))
        variable = line;
    }
  if (best_rank == 1 && text_ends)
    get_name (self, best)[-1] = BOUNDARY_TYPE;
  return best_rank == 0 && variable != NULL ? *variable : *best;
}

void
capsym_kallsyms_sort_lines (CapsymKallsyms *self)
{
  const CapsymSortItem *end = self->lines + self->n_lines;

  capsym_sort_items (self->lines, self->n_lines);
  self->n_lines = 0;
  for (const CapsymSortItem *first = self->lines, *next = first; first < end; first = next)
    {
      while (next < end && next->key == first->key)
        next++;
      self->lines[self->n_lines++] = next == first + 1 ? *first : choose_alias (self, first, next);
    }
}

/* It reaches to the next line. */
static CapsymKernelSymbol
get_symbol (const CapsymKallsyms *self, guint index)
{
  const CapsymSortItem *line = &self->lines[index];

  return (CapsymKernelSymbol){ line->key, index + 1 < self->n_lines ? line[1].key : G_MAXUINT64,
                               get_name (self, line), capsym_kallsyms_get_module (self, index) };
}

static gboolean
is_last_of_module (const CapsymKallsyms *self, guint index)
{
  return index + 1 == self->n_lines
         || capsym_kallsyms_get_module (self, index + 1)
                != capsym_kallsyms_get_module (self, index);
}

CapsymKernelSymbol
capsym_kallsyms_get_function (const CapsymKallsyms *self, guint index)
{
  CapsymKernelSymbol symbol = get_symbol (self, index);

  /* Each BPF program is an allocation of its own, so the next one says nothing of its size. */
  if (is_last_of_module (self, index) || g_strcmp0 (symbol.module, CAPSYM_BPF_MODULE) == 0)
    symbol.end = MIN (symbol.end, capsym_address_add (symbol.start, LAST_SYMBOL_SIZE));
  return rank_symbol (symbol.name) > 0 ? symbol : (CapsymKernelSymbol){ 0 };
}

/* A variable reaches to the next symbol, unless that is so far that other memory lies between. */
static CapsymKernelSymbol
get_variable (const CapsymKallsyms *self, guint index)
{
  const CapsymKernelSymbol symbol = get_symbol (self, index);
  const guint64 max_size = symbol.module != NULL ? MAX_MODULE_VARIABLE_SIZE : MAX_VARIABLE_SIZE;

  return is_variable (symbol.name) && !is_last_of_module (self, index)
                 && symbol.end - symbol.start <= max_size
             ? symbol
             : (CapsymKernelSymbol){ 0 };
}

static CapsymKernelSymbol
find (const CapsymKallsyms *self, guint64 address,
      CapsymKernelSymbol (*get) (const CapsymKallsyms *self, guint index))
{
  const guint n_before
      = self != NULL ? capsym_count_up_to (self->lines, self->n_lines, sizeof *self->lines, address)
                     : 0;
  const CapsymKernelSymbol symbol
      = n_before > 0 ? get (self, n_before - 1) : (CapsymKernelSymbol){ 0 };

  return address < symbol.end ? symbol : (CapsymKernelSymbol){ 0 };
}

CapsymKernelSymbol
capsym_kallsyms_find_function (const CapsymKallsyms *self, guint64 address)
{
  return find (self, address, capsym_kallsyms_get_function);
}

CapsymKernelSymbol
capsym_kallsyms_find_variable (const CapsymKallsyms *self, guint64 address)
{
  return find (self, address, get_variable);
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
