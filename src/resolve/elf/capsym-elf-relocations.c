/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-elf-relocations-private.h"

#include "base/capsym-sort-private.h"

struct _CapsymRelocations
{
  const CapsymElf *elf;
  guint plt_table;
  GHashTable *tables; /* GBytes or NULL, by section number */
  guint64 total_size;

  /* Of the PLT's table and of the others, each made when first needed. A CapsymSortItem has the
   * address, the number of the table, and the index in it. */
  GArray *entries[2];
};

CapsymRelocations *
capsym_relocations_new (const CapsymElf *elf)
{
  CapsymRelocations *self = g_new0 (CapsymRelocations, 1);
  const CapsymSection *table = capsym_elf_find_section (elf, ".rela.plt");

  if (table == NULL)
    table = capsym_elf_find_section (elf, ".rel.plt");
  self->elf = elf;
  self->tables = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
  self->plt_table = table != NULL ? table - capsym_elf_get_section (elf, 0) : 0;
  return self;
}

void
capsym_relocations_free (CapsymRelocations *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->entries); i++)
    g_clear_pointer (&self->entries[i], g_array_unref);
  g_hash_table_unref (self->tables);
  g_free (self);
}

/* Sections may overlap, so all together may be no larger than the file. */
static GBytes *
get_table (CapsymRelocations *self, guint number)
{
  const CapsymSection *section = capsym_elf_get_section (self->elf, number);
  gpointer table = NULL;

  if (section == NULL || (section->header.sh_flags & SHF_COMPRESSED)
      || g_hash_table_lookup_extended (self->tables, GUINT_TO_POINTER (number), NULL, &table))
    return table;

  self->total_size = capsym_address_add (self->total_size, section->header.sh_size);
  if (self->total_size <= MIN (self->elf->file->size, CAPSYM_MAX_UNPACKED_SIZE))
    table = capsym_elf_read_section (self->elf, section);
  g_hash_table_insert (self->tables, GUINT_TO_POINTER (number), table);
  return table;
}

static gboolean
has_type (const CapsymElf *elf, guint number, GElf_Word type)
{
  const CapsymSection *section = capsym_elf_get_section (elf, number);
  return section != NULL && section->header.sh_type == type;
}

static gboolean
read_entry (CapsymRelocations *self, guint number, guint64 index, GElf_Rela *entry)
{
  const CapsymElf *elf = self->elf;
  const guint word_size = capsym_elf_get_word_size (elf);
  const gboolean has_addend = has_type (elf, number, SHT_RELA);
  CapsymCursor cursor = capsym_elf_cursor (
      elf, has_addend || has_type (elf, number, SHT_REL) ? get_table (self, number) : NULL);

  capsym_cursor_take_array (&cursor, index, (guint64)(2 + has_addend) * word_size);
  entry->r_offset = capsym_elf_take_word (elf, &cursor);

  const guint64 info = capsym_elf_take_word (elf, &cursor);
  const guint64 addend = has_addend ? capsym_elf_take_word (elf, &cursor) : 0;

  entry->r_info = word_size == 8 ? info : GELF_R_INFO (ELF32_R_SYM (info), ELF32_R_TYPE (info));
  entry->r_addend = word_size == 8 ? (gint64)addend : (gint32)addend;
  return !cursor.overrun;
}

/* Lists the PLT's table, or else all others. */
static GArray *
list_entries (CapsymRelocations *self, gboolean of_plt)
{
  GArray *entries = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));
  const CapsymSection *section;
  GElf_Rela entry;

  for (guint number = 1; (section = capsym_elf_get_section (self->elf, number)) != NULL; number++)
    if ((number == self->plt_table) == of_plt && (section->header.sh_flags & SHF_ALLOC))
      for (guint i = 0; read_entry (self, number, i, &entry); i++)
        g_array_append_vals (entries, &(CapsymSortItem){ entry.r_offset, number, i }, 1);
  capsym_sort_items ((CapsymSortItem *)entries->data, entries->len);
  return entries;
}

/* The PLT's table is tried first. It has most answers, and the others may be a hundred times as
 * long. */
static const CapsymSortItem *
find_entry (CapsymRelocations *self, guint64 vaddr)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->entries); i++)
    {
      if (self->entries[i] == NULL)
        self->entries[i] = list_entries (self, i == 0);

      const CapsymSortItem *found = capsym_array_find_floor (self->entries[i], vaddr);

      if (found != NULL && found->key == vaddr)
        return found;
    }
  return NULL;
}

/* Results that the relocation lacks are left as 0 or NULL. */
static const char *
look_up (CapsymRelocations *self, guint64 vaddr, GElf_Rela *entry, GElf_Sym *symbol)
{
  const CapsymElf *elf = self->elf;
  const CapsymSortItem *found = find_entry (self, vaddr);

  *entry = (GElf_Rela){ 0 };
  *symbol = (GElf_Sym){ 0 };
  if (found == NULL || !read_entry (self, found->value, found->extra, entry))
    return NULL;

  const guint symbols = capsym_elf_get_section (elf, found->value)->header.sh_link;
  if (!has_type (elf, symbols, SHT_DYNSYM) && !has_type (elf, symbols, SHT_SYMTAB))
    return NULL;

  const guint strings = capsym_elf_get_section (elf, symbols)->header.sh_link;

  *symbol = capsym_elf_get_symbol (elf, get_table (self, symbols), GELF_R_SYM (entry->r_info));
  return symbol->st_name != 0 ? capsym_elf_get_string (get_table (self, strings), symbol->st_name)
                              : NULL;
}

const char *
capsym_relocations_get_symbol (CapsymRelocations *self, guint64 vaddr)
{
  return look_up (self, vaddr, &(GElf_Rela){ 0 }, &(GElf_Sym){ 0 });
}

guint64
capsym_relocations_get_pointer (CapsymRelocations *self, guint64 vaddr)
{
  GElf_Rela entry;
  GElf_Sym symbol;

  look_up (self, vaddr, &entry, &symbol);
  if (symbol.st_value + entry.r_addend != 0)
    return symbol.st_value + entry.r_addend;

  g_autoptr (GBytes) stored = capsym_elf_read_loaded (self->elf, vaddr, sizeof (guint64));
  CapsymCursor cursor = capsym_elf_cursor (self->elf, stored);
  return capsym_elf_take_word (self->elf, &cursor);
}

guint64
capsym_relocations_get_plt_slot (CapsymRelocations *self, guint64 index)
{
  GElf_Rela entry;
  return read_entry (self, self->plt_table, index, &entry) ? entry.r_offset : 0;
}
