/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-elf-symbols-private.h"

#include "base/capsym-huge-pages-private.h"
#include "base/capsym-sort-private.h"

CapsymElfSymbols *
capsym_elf_symbols_new (guint64 text_vaddr)
{
  CapsymElfSymbols *self = g_new0 (CapsymElfSymbols, 1);
  self->entries = g_array_new (FALSE, FALSE, sizeof (CapsymElfSymbol));
  self->aliases = g_array_new (FALSE, FALSE, sizeof (CapsymElfSymbol));
  self->text_vaddr = text_vaddr;
  self->strings = g_ptr_array_new_with_free_func ((GDestroyNotify)g_bytes_unref);
  return self;
}

void
capsym_elf_symbols_free (CapsymElfSymbols *self)
{
  g_array_unref (self->entries);
  g_array_unref (self->aliases);
  g_ptr_array_unref (self->strings);
  g_free (self);
}

gboolean
capsym_symbol_is_current (const char *name)
{
  const char *version = name + capsym_symbol_get_length (name);
  return version[0] == '\0' || version[1] == '@';
}

static gboolean
is_better_alias (const CapsymElfSymbol *candidate, const CapsymElfSymbol *best)
{
#define PREFER(a, b)                                                                               \
  if ((a) != (b))                                                                                  \
  return (a) > (b)
  PREFER (candidate->is_own, best->is_own);
  PREFER (candidate->had_size, best->had_size);
  PREFER (GELF_ST_BIND (candidate->info) != STB_LOCAL, GELF_ST_BIND (best->info) != STB_LOCAL);
  PREFER (GELF_ST_TYPE (candidate->info) != STT_NOTYPE, GELF_ST_TYPE (best->info) != STT_NOTYPE);
  PREFER (GELF_ST_TYPE (candidate->info) == STT_GNU_IFUNC,
          GELF_ST_TYPE (best->info) == STT_GNU_IFUNC);

  /* The alias without `__vdso_` would look like the C library's function calling itself. */
  PREFER (g_str_has_prefix (candidate->name, "__vdso_"), g_str_has_prefix (best->name, "__vdso_"));
  PREFER (strspn (best->name, "_"), strspn (candidate->name, "_"));
  PREFER (capsym_symbol_is_current (candidate->name), capsym_symbol_is_current (best->name));
  PREFER (GELF_ST_BIND (candidate->info) != STB_WEAK, GELF_ST_BIND (best->info) != STB_WEAK);
  PREFER (capsym_symbol_get_length (best->name), capsym_symbol_get_length (candidate->name));
#undef PREFER
  return strcmp (candidate->name, best->name) < 0;
}

static gboolean
covers (const CapsymElfSymbol *entry, guint64 vaddr)
{
  return vaddr - entry->vaddr < entry->size;
}

static gint
find_covering (const GArray *entries, gint index, guint64 vaddr)
{
  while (index >= 0 && !covers (&g_array_index (entries, CapsymElfSymbol, index), vaddr))
    index = g_array_index (entries, CapsymElfSymbol, index).enclosing;
  return index;
}

void
capsym_elf_symbols_finish (CapsymElfSymbols *self)
{
  g_autoptr (GArray) unsorted = self->entries;
  const CapsymElfSymbol *all = (const CapsymElfSymbol *)unsorted->data;
  const guint count = unsorted->len;
  g_autofree CapsymSortItem *order = g_new (CapsymSortItem, count);

  for (guint i = 0; i < count; i++)
    order[i] = (CapsymSortItem){ all[i].vaddr, i };
  capsym_sort_items (order, count);

  self->entries = g_array_sized_new (FALSE, FALSE, sizeof (CapsymElfSymbol), count);
  capsym_huge_pages_prefault (self->entries->data, count * sizeof (CapsymElfSymbol));
  for (guint next = 0; next < count;)
    {
      CapsymElfSymbol best = all[order[next].value];
      guint64 size = best.size;
      const guint first = next;
      for (next++; next < count && order[next].key == best.vaddr; next++)
        {
          size = MAX (size, all[order[next].value].size);
          if (is_better_alias (&all[order[next].value], &best))
            best = all[order[next].value];
        }

      for (guint i = first; next - first > 1 && i < next; i++)
        g_array_append_val (self->aliases, all[order[i].value]);

      /* A bare label inside a function is no function. */
      best.enclosing = find_covering (self->entries, (gint)self->entries->len - 1, best.vaddr);
      if (size == 0 && best.enclosing >= 0)
        continue;

      best.had_size = size > 0;
      best.size = size > 0 ? size
                           : MIN (best.section_end, next < count ? order[next].key : G_MAXUINT64)
                                 - best.vaddr;
      g_array_append_val (self->entries, best);
    }
}

const CapsymElfSymbol *
capsym_elf_symbols_find (const CapsymElfSymbols *self, guint64 vaddr)
{
  const gint below = (gint)capsym_count_up_to (self->entries->data, self->entries->len,
                                               sizeof (CapsymElfSymbol), vaddr);
  const gint index = find_covering (self->entries, below - 1, vaddr);
  return index >= 0 ? &g_array_index (self->entries, CapsymElfSymbol, index) : NULL;
}

/* Rust and link-time optimisation put names there that no programmer chose. */
const char *
capsym_elf_symbol_get_source_file (const CapsymElfSymbol *symbol)
{
  static const char *const endings[]
      = { ".c", ".cc", ".cpp", ".cxx", ".C", ".m", ".s", ".S", NULL };
  const char *ending = symbol->file != NULL ? strrchr (symbol->file, '.') : NULL;

  return ending != NULL && g_strv_contains (endings, ending) ? symbol->file : NULL;
}
