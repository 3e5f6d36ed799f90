/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives an ELF file's sampled addresses their functions: from PLT stubs, symbols and Go's table,
 * and else placeholders. */
#include "resolve/elf/capsym-elf-job-private.h"

#include "resolve/elf/capsym-elf-plt-private.h"
#include "resolve/elf/capsym-elf-symbols-private.h"
#include "resolve/elf/capsym-folded-code-private.h"
#include "resolve/elf/capsym-frame-table-private.h"
#include "resolve/elf/capsym-mini-debug-info-private.h"

#define X86_JUMP 0xe9
#define X86_JUMP_SIZE 5

/* An entry that only jumps has at most a landing pad, a prologue, an epilogue and the jump. */
#define MAX_VDSO_ENTRY_SIZE 16

typedef struct
{
  CapsymElfJob *job;
  CapsymModule *module;
  CapsymElfSymbols *symbols;
  CapsymRelocations *relocations;
  gboolean has_all_symbols;  /* those of static functions too */
  CapsymFrameTable eh_frame; /* read when first needed */
} ElfNamer;

static CapsymExtent
find_extent (ElfNamer *naming, guint64 vaddr)
{
  return capsym_frame_table_find_extent (&naming->eh_frame, naming->job->code, vaddr);
}

static CapsymElfAddress *
get_address (const ElfNamer *naming, guint index)
{
  return index < naming->job->addresses->len
             ? &g_array_index (naming->job->addresses, CapsymElfAddress, index)
             : NULL;
}

static guint64
get_offset (const CapsymElfAddress *address, guint64 vaddr)
{
  return address->range->start - (address->vaddr - vaddr);
}

/* Names the addresses in @extent that have no name yet. */
static void
name_extent (ElfNamer *naming, CapsymExtent extent, const char *symbol, const char *suffix)
{
  const CapsymFunction *function = NULL;
  const CapsymElfAddress *address;

  for (guint i = capsym_elf_addresses_find (naming->job->addresses, extent.vaddr);
       (address = get_address (naming, i)) != NULL && address->vaddr - extent.vaddr < extent.size;
       i++)
    {
      if (address->range->function != NULL)
        continue;
      if (function == NULL)
        {
          g_autofree char *stem = capsym_elf_job_dup_name (naming->job, symbol);
          g_autofree char *name = g_strconcat (stem, suffix, NULL);
          function = capsym_module_add_function (
              naming->module, name, get_offset (address, extent.vaddr), extent.size, extent.vaddr);
        }
      address->range->function = function;
    }
}

static void
read_symbols (ElfNamer *naming, GError **error)
{
  const CapsymElf *code = naming->job->code;
  CapsymElfSymbols *symbols = naming->symbols;
  const gboolean has_own
      = capsym_elf_symbols_add (symbols, code, SHT_SYMTAB, code, naming->relocations);
  const gboolean has_debug
      = capsym_elf_symbols_add (symbols, naming->job->debug, SHT_SYMTAB, code, naming->relocations);
  g_autoptr (CapsymElf) mini
      = code != NULL && !has_debug ? capsym_elf_open_mini_debug_info (code, error) : NULL;
  const gboolean has_mini
      = capsym_elf_symbols_add (symbols, mini, SHT_SYMTAB, code, naming->relocations);
  const gboolean has_dynamic
      = capsym_elf_symbols_add (symbols, code, SHT_DYNSYM, code, naming->relocations);

  capsym_elf_symbols_finish (symbols);
  naming->has_all_symbols = has_own || has_debug || has_mini;
  naming->module->names_from = has_own       ? "symtab"
                               : has_debug   ? "debug-file"
                               : has_mini    ? "minidebuginfo"
                               : has_dynamic ? "dynsym"
                                             : NULL;
}

/* A GOT slot without a symbol is filled by calling an indirect function (ifunc), so the stub gets
 * that function's name. */
static const char *
get_stub_target (const ElfNamer *naming, const CapsymPltStub *stub)
{
  const char *name = capsym_relocations_get_symbol (naming->relocations, stub->slot);
  const guint64 ifunc_vaddr
      = name == NULL ? capsym_relocations_get_pointer (naming->relocations, stub->slot) : 0;
  const CapsymElfSymbol *symbol
      = ifunc_vaddr != 0 ? capsym_elf_symbols_find (naming->symbols, ifunc_vaddr) : NULL;
  return symbol != NULL && symbol->vaddr == ifunc_vaddr
                 && GELF_ST_TYPE (symbol->info) == STT_GNU_IFUNC
             ? symbol->name
             : name;
}

static gboolean
is_sampled (const ElfNamer *naming, guint64 vaddr, guint64 size)
{
  const CapsymElfAddress *address
      = get_address (naming, capsym_elf_addresses_find (naming->job->addresses, vaddr));
  return address != NULL && address->vaddr - vaddr < size;
}

static void
name_stubs (ElfNamer *naming)
{
  const CapsymElf *code = naming->job->code;
  const CapsymSection *section;
  guint64 total_size = 0;

  for (guint number = 1; (section = capsym_elf_get_section (code, number)) != NULL; number++)
    {
      if (!capsym_section_is_plt (section)
          || !is_sampled (naming, section->header.sh_addr, section->header.sh_size))
        continue;
      total_size = capsym_address_add (total_size, section->header.sh_size);
      if (total_size > code->file->size)
        break;

      g_autoptr (GArray) stubs = capsym_elf_plt_read (code, section, naming->relocations);
      for (guint i = 0; i < stubs->len; i++)
        {
          const CapsymPltStub *stub = &g_array_index (stubs, CapsymPltStub, i);
          const char *target = is_sampled (naming, stub->vaddr, stub->size)
                                   ? get_stub_target (naming, stub)
                                   : NULL;
          if (target != NULL)
            name_extent (naming, (CapsymExtent){ stub->vaddr, stub->size }, target, "@plt");
        }
    }
}

/* A symbol without a size must not take in a function after it that has lost its own symbol. */
static guint64
get_size (ElfNamer *naming, const CapsymElfSymbol *symbol)
{
  if (symbol->had_size)
    return symbol->size;

  const CapsymExtent own = find_extent (naming, symbol->vaddr);

  if (own.size > 0)
    return MIN (symbol->size, own.vaddr + own.size - symbol->vaddr);

  const guint64 next
      = capsym_frame_table_find_next_start (&naming->eh_frame, naming->job->code, symbol->vaddr);

  if (next < symbol->section_end)
    return MIN (symbol->size, next - symbol->vaddr);
  return naming->has_all_symbols || naming->job->is_vdso ? symbol->size : 1;
}

static gboolean
is_signal_trampoline (const char *name)
{
  return g_str_has_prefix (name, "__")
         && (g_str_equal (name, "__restore") || g_str_equal (name, "__restore_rt")
             || g_str_has_prefix (name, "__default_rt_sa_restorer")
             || g_str_has_prefix (name, "__default_sa_restorer")
             || strstr (name, "_sigreturn") != NULL || strstr (name, "_sigtramp") != NULL);
}

/* A signal handler returns to the first byte of a trampoline. Return addresses are looked up one
 * byte back, so the trampoline's extent takes in the byte before it. */
static const CapsymElfSymbol *
find_symbol (ElfNamer *naming, guint64 vaddr, CapsymExtent *extent)
{
  const CapsymElfSymbol *symbol = capsym_elf_symbols_find (naming->symbols, vaddr);
  const CapsymElfSymbol *next = symbol == NULL || !symbol->had_size
                                    ? capsym_elf_symbols_find (naming->symbols, vaddr + 1)
                                    : NULL;

  if (next != NULL && next != symbol && is_signal_trampoline (next->name))
    symbol = next;
  if (symbol == NULL)
    return NULL;

  const guint lead = symbol->vaddr > 0 && is_signal_trampoline (symbol->name);
  *extent = (CapsymExtent){ symbol->vaddr - lead, get_size (naming, symbol) + lead };
  return vaddr - extent->vaddr < extent->size ? symbol : NULL;
}

static const CapsymFunction *
add_symbol (ElfNamer *naming, const CapsymElfSymbol *symbol, CapsymExtent extent,
            const CapsymElfAddress *address)
{
  g_autofree char *name = capsym_elf_job_dup_name (naming->job, symbol->name);
  const CapsymFunction *function = capsym_module_copy_function (
      naming->module, &(CapsymFunction){ .name = name,
                                         .offset = get_offset (address, extent.vaddr),
                                         .size = extent.size,
                                         .vaddr = extent.vaddr,
                                         .is_named = *name != '\0',
                                         .static_in = capsym_elf_symbol_get_source_file (symbol) });

  capsym_elf_job_find_folded (naming->job, naming->symbols, symbol, function);
  return function;
}

static void
name_by_symbols (ElfNamer *naming)
{
  const CapsymElfSymbol *symbol = NULL, *last_symbol = NULL;
  const CapsymFunction *function = NULL;
  const CapsymElfAddress *address;
  CapsymExtent extent = { 0 };
  guint64 next_start = 0;

  for (guint i = 0; (address = get_address (naming, i)) != NULL; i++)
    {
      const guint64 vaddr = address->vaddr;

      if (address->range->function != NULL)
        continue;

      /* The addresses rise, so a search holds until its symbol ends or the next is a byte away. */
      if (capsym_address_add (vaddr, 1) >= next_start
          || (symbol != NULL && !capsym_extent_contains (extent, vaddr)))
        {
          symbol = find_symbol (naming, vaddr, &extent);
          next_start = capsym_array_find_next_key (naming->symbols->entries, vaddr);
        }
      if (symbol == NULL)
        continue;
      if (symbol != last_symbol)
        function = add_symbol (naming, symbol, extent, address);
      address->range->function = function;
      last_symbol = symbol;
    }
}

/* Where @symbol jumps to, if that is all it does; or 0. */
static guint64
get_jump_target (const CapsymElf *code, const CapsymElfSymbol *symbol)
{
  g_autoptr (GBytes) bytes = symbol->size <= MAX_VDSO_ENTRY_SIZE
                                 ? capsym_elf_read_loaded (code, symbol->vaddr, symbol->size)
                                 : NULL;
  CapsymCursor cursor = capsym_elf_cursor (code, bytes);
  const guint64 end = symbol->vaddr + cursor.left;

  if (code->header.e_machine == EM_X86_64 || code->header.e_machine == EM_386)
    {
      capsym_cursor_take (&cursor, cursor.left - X86_JUMP_SIZE);
      return capsym_cursor_u8 (&cursor) == X86_JUMP ? end + (gint32)capsym_cursor_u32 (&cursor) : 0;
    }

  capsym_cursor_take (&cursor, cursor.left - 4);
  const guint32 branch = capsym_cursor_u32 (&cursor);
  return code->header.e_machine == EM_AARCH64 && branch >> 26 == 5
             ? end - 4 + ((gint32)(branch << 6) >> 4)
             : 0;
}

/* In many kernels a vdso entry point only jumps to a static function, which has no symbol. That
 * function gets the entry's name, unless two entries jump to it. */
static void
name_jump_targets (ElfNamer *naming)
{
  const GArray *entries = naming->symbols->entries;
  g_autoptr (GArray) jumps = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));

  for (guint i = 0; i < entries->len; i++)
    {
      const guint64 target
          = get_jump_target (naming->job->code, &g_array_index (entries, CapsymElfSymbol, i));
      const CapsymExtent extent = find_extent (naming, target);

      if (extent.size > 0 && extent.vaddr == target)
        g_array_append_vals (jumps, &(CapsymSortItem){ target, extent.size, i }, 1);
    }

  CapsymSortItem *all = (CapsymSortItem *)jumps->data;

  capsym_sort_items (all, jumps->len);
  for (guint i = 0; i < jumps->len; i++)
    if ((i == 0 || all[i - 1].key != all[i].key)
        && (i + 1 == jumps->len || all[i + 1].key != all[i].key))
      name_extent (naming, (CapsymExtent){ all[i].key, all[i].value },
                   g_array_index (entries, CapsymElfSymbol, all[i].extra).name, "");
}

static void
add_placeholders (ElfNamer *naming)
{
  const CapsymElfJob *job = naming->job;
  const CapsymFunction *function = NULL;
  const CapsymElfAddress *address;
  CapsymExtent extent = { 0 };

  for (guint i = 0; (address = get_address (naming, i)) != NULL; i++)
    {
      if (address->range->function != NULL)
        continue;
      if (job->code == NULL)
        function = capsym_module_copy_function (
            naming->module,
            capsym_module_find_range (job->previous, address->range->start)->function);
      else if (!capsym_extent_contains (extent, address->vaddr))
        {
          extent = find_extent (naming, address->vaddr);

          const guint64 vaddr = extent.size > 0 ? extent.vaddr : address->vaddr;

          function = capsym_module_add_placeholder (naming->module, get_offset (address, vaddr),
                                                    extent.size, vaddr);
        }
      address->range->function = function;
    }
}

void
capsym_elf_job_name (CapsymElfJob *self)
{
  g_autoptr (CapsymElfSymbols) symbols = capsym_elf_symbols_new (self->module->text_vaddr);
  g_autoptr (CapsymRelocations) relocations
      = self->code != NULL ? capsym_relocations_new (self->code) : NULL;
  ElfNamer naming = { self, self->module, symbols, relocations };
  g_autoptr (GError) error = NULL;

  read_symbols (&naming, &error);
  if (self->code != NULL)
    name_stubs (&naming);
  name_by_symbols (&naming);
  if (self->code != NULL && self->is_vdso)
    name_jump_targets (&naming);
  if (!naming.has_all_symbols && capsym_elf_job_read_go_table (self, FALSE))
    {
      naming.has_all_symbols = TRUE;
      naming.module->names_from = "gopclntab";
    }
  add_placeholders (&naming);
  capsym_frame_table_clear (&naming.eh_frame);

  g_autofree char *detail
      = error != NULL ? g_strdup_printf (".gnu_debugdata: %s", error->message) : NULL;

  if (naming.has_all_symbols)
    capsym_module_set_problem (naming.module, CAPSYM_PROBLEM_NO_SYMBOL, detail);
  else if (self->code != NULL && capsym_elf_is_cut_short (self->code))
    capsym_module_set_problem (naming.module, CAPSYM_PROBLEM_BAD_ELF, N_ ("it is cut short"));
  else if (self->miss.path != NULL)
    capsym_module_set_problem (naming.module, self->miss.problem, self->miss.path);
  else
    capsym_module_set_problem (naming.module, CAPSYM_PROBLEM_STRIPPED, detail);
}
