/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-elf-relocations-private.h"

#include "base/capsym-sort-private.h"

struct _CapsymRelocations
{
  const CapsymElf *elf;
  guint plt_table;
  GArray *entries; /* CapsymSortItem: the address, the number of the table, the index in it */
};

CapsymRelocations *
capsym_relocations_new (const CapsymElf *elf)
{
  CapsymRelocations *self = g_new0 (CapsymRelocations, 1);
  const CapsymSection *table = capsym_elf_find_section (elf, ".rela.plt");

  if (table == NULL)
    table = capsym_elf_find_section (elf, ".rel.plt");
  self->elf = elf;
  self->plt_table = table != NULL ? table - capsym_elf_get_section (elf, 0) : 0;
  return self;
}

void
capsym_relocations_free (CapsymRelocations *self)
{
  g_clear_pointer (&self->entries, g_array_unref);
  g_free (self);
}

static Elf_Data *
get_data (const CapsymElf *elf, guint number)
{
  const CapsymSection *section = capsym_elf_get_section (elf, number);
  return section != NULL && section->header.sh_size <= CAPSYM_MAX_UNPACKED_SIZE
                 && !(section->header.sh_flags & SHF_COMPRESSED)
             ? elf_getdata (elf_getscn (elf->elf, number), NULL)
             : NULL;
}

static gboolean
read_entry (Elf_Data *table, int index, GElf_Rela *entry)
{
  GElf_Rel short_entry;

  if (table != NULL && table->d_type == ELF_T_RELA)
    return gelf_getrela (table, index, entry) != NULL;
  if (gelf_getrel (table, index, &short_entry) == NULL)
    return FALSE;
  *entry = (GElf_Rela){ short_entry.r_offset, short_entry.r_info };
  return TRUE;
}

static void
list_entries (CapsymRelocations *self)
{
  const CapsymSection *section;
  guint64 total_size = 0;
  GElf_Rela entry;

  self->entries = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));
  for (guint number = 1; (section = capsym_elf_get_section (self->elf, number)) != NULL; number++)
    {
      if ((section->header.sh_type != SHT_RELA && section->header.sh_type != SHT_REL)
          || !(section->header.sh_flags & SHF_ALLOC))
        continue;
      total_size = capsym_address_add (total_size, section->header.sh_size);
      if (total_size > MIN (self->elf->file->size, CAPSYM_MAX_UNPACKED_SIZE))
        break;

      Elf_Data *table = get_data (self->elf, number);
      for (int i = 0; read_entry (table, i, &entry); i++)
        g_array_append_vals (self->entries, &(CapsymSortItem){ entry.r_offset, number, i }, 1);
    }
  capsym_sort_items ((CapsymSortItem *)self->entries->data, self->entries->len);
}

/* Results that the relocation lacks are left as 0 or NULL. */
static const char *
look_up (CapsymRelocations *self, guint64 vaddr, GElf_Rela *entry, GElf_Sym *symbol)
{
  if (self->entries == NULL)
    list_entries (self);

  const CapsymElf *elf = self->elf;
  const CapsymSortItem *found = capsym_array_find_floor (self->entries, vaddr);
  *entry = (GElf_Rela){ 0 };
  *symbol = (GElf_Sym){ 0 };
  if (found == NULL || found->key != vaddr
      || !read_entry (get_data (elf, found->value), (int)found->extra, entry))
    return NULL;

  const guint symbols = capsym_elf_get_section (elf, found->value)->header.sh_link;
  if (gelf_getsym (get_data (elf, symbols), GELF_R_SYM (entry->r_info), symbol) == NULL
      || symbol->st_name == 0)
    return NULL;

  const guint strings = capsym_elf_get_section (elf, symbols)->header.sh_link;
  return get_data (elf, strings) != NULL ? elf_strptr (elf->elf, strings, symbol->st_name) : NULL;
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
capsym_relocations_get_plt_slot (const CapsymRelocations *self, guint64 index)
{
  GElf_Rela entry;
  return index <= G_MAXINT && read_entry (get_data (self->elf, self->plt_table), (int)index, &entry)
             ? entry.r_offset
             : 0;
}
