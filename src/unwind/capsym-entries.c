/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-entries-private.h"

#include "capture/capsym-stack-private.h"
#include "resolve/elf/capsym-elf-symbols-private.h"
#include "resolve/elf/capsym-frame-table-private.h"
#include "resolve/elf/capsym-go-private.h"

#define MAX_ENTRY_POINT_SIZE 128

/* How far glibc's start code may go on after its call. */
#define MAX_START_CODE_SIZE 2048

/* The bytes that load the number and argument of a system call. */
#define MAX_SYSTEM_CALL_SETUP 12

/* A goroutine returns to the first. The others begin a thread, or switch to its system stack. */
static const char *const go_roots[] = { "runtime.goexit", "runtime.mstart",    "runtime.rt0_go",
                                        "runtime.mcall",  "runtime.morestack", NULL };

struct _CapsymEntries
{
  const CapsymElf *elf;
  CapsymCode *code;
  CapsymRange entry_point;
  GArray *go_roots; /* CapsymExtent, or NULL if this is no Go program */

  /* Read when first needed. */
  CapsymFrameTable eh_frame;
  CapsymElfSymbols *symbols;
};

/* Older linkers give a library the start of its code as an entry point. */
static gboolean
has_entry_point (const CapsymElf *elf)
{
  const CapsymSection *text = capsym_elf_find_section (elf, ".text");
  GElf_Phdr interpreter;

  return elf->header.e_type == ET_EXEC || capsym_elf_find_segment (elf, PT_INTERP, &interpreter)
         || (elf->header.e_entry != 0 && text != NULL
             && text->header.sh_addr != elf->header.e_entry);
}

/* The code from the entry point to its first call. The dynamic loader's goes on to call the
 * constructors and to jump to the program, so there it is all the code up to that jump. */
static guint64
measure_entry_point (CapsymCode *code, guint64 start)
{
  CapsymInstruction instruction = { .next = start };
  guint64 size = 0;

  while (instruction.next - start < MAX_ENTRY_POINT_SIZE
         && capsym_code_decode (code, instruction.next, &instruction)
         && !(size > 0 && capsym_code_is_padding (code, &instruction)))
    {
      const gboolean jumps_to_register
          = instruction.flow == CAPSYM_FLOW_END
            && (code->machine->elf_machine == EM_AARCH64 ? instruction.aarch64 >> 24 == 0xd6
                                                         : instruction.x86.opcode == 0xff);
      if (jumps_to_register)
        return instruction.next - start;
      if (instruction.flow == CAPSYM_FLOW_CALL && size == 0)
        size = instruction.next - start;
      else if (instruction.flow != CAPSYM_FLOW_NEXT && instruction.flow != CAPSYM_FLOW_CALL)
        break;
    }
  return size;
}

static CapsymRange
find_entry_point (const CapsymElf *elf, CapsymCode *code)
{
  const guint64 entry = elf->header.e_entry;

  for (guint i = 0; i < elf->segments->len; i++)
    {
      const GElf_Phdr *segment = &g_array_index (elf->segments, GElf_Phdr, i);
      if (entry - segment->p_vaddr < segment->p_filesz && has_entry_point (elf))
        return (CapsymRange){
          entry, entry + measure_entry_point (code, entry - segment->p_vaddr + segment->p_offset)
        };
    }
  return (CapsymRange){ 0 };
}

CapsymEntries *
capsym_entries_new (const CapsymElf *elf, CapsymCode *code)
{
  CapsymEntries *self = g_new0 (CapsymEntries, 1);

  self->elf = elf;
  self->code = code;
  self->entry_point = find_entry_point (elf, code);
  self->go_roots = capsym_go_find_functions (elf, go_roots);
  return self;
}

void
capsym_entries_free (CapsymEntries *self)
{
  g_clear_pointer (&self->go_roots, g_array_unref);
  capsym_frame_table_clear (&self->eh_frame);
  g_clear_pointer (&self->symbols, capsym_elf_symbols_free);
  g_free (self);
}

gboolean
capsym_entries_has_go (const CapsymEntries *self)
{
  return self->go_roots != NULL;
}

CapsymExtent
capsym_entries_get_entry_point (const CapsymEntries *self)
{
  return (CapsymExtent){ self->entry_point.start, self->entry_point.end - self->entry_point.start };
}

gboolean
capsym_entries_is_outermost (const CapsymEntries *self, guint64 vaddr, gboolean is_return)
{
  return capsym_range_contains (self->entry_point, vaddr)
         || (is_return && self->go_roots != NULL
             && capsym_extents_find (self->go_roots, vaddr) != NULL);
}

gboolean
capsym_entries_is_coroutine_root (CapsymEntries *self, guint64 file_offset)
{
  const CapsymMachine *machine = self->code->machine;

  if (capsym_code_matches (self->code, file_offset, machine->landing_pad, 4))
    file_offset += 4;
  return capsym_code_matches (self->code, file_offset, machine->coroutine_root,
                              machine->coroutine_root_size);
}

/* How far into @code a system call is followed by a short jump back to before it, or -1. */
static gssize
find_endless_system_call (CapsymCursor code)
{
  static const struct
  {
    const char *bytes;
    guint size;
  } calls[] = { { "\x0f\x05\xeb", 3 }, { "\xcd\x80\xeb", 3 }, { "\x65\xff\x15\x10\0\0\0\xeb", 8 } };

  for (guint i = 0; i < G_N_ELEMENTS (calls); i++)
    for (const guint8 *at = code.at, *end = code.at + code.left - 1;
         (at = memmem (at, end - at, calls[i].bytes, calls[i].size)) != NULL; at++)
      {
        const int loop_start = (int)calls[i].size + 1 + (gint8)at[calls[i].size];
        if (loop_start <= 0 && loop_start >= -MAX_SYSTEM_CALL_SETUP)
          return at - code.at;
      }
  return -1;
}

/* glibc's __libc_start_call_main() and start_thread() have no names in a stripped library. They are
 * its only functions that make a call and later end the thread, with `while (1) exit (0)`. */
static gboolean
is_in_glibc_start_code (CapsymEntries *self, guint64 file_offset, guint64 vaddr)
{
  const CapsymFile *file = self->code->file;
  g_autoptr (GBytes) code = capsym_file_read_part (
      file, file_offset, MIN (MAX_START_CODE_SIZE, file->size - file_offset));
  const gssize distance = code != NULL && g_bytes_get_size (code) > 0
                              ? find_endless_system_call (capsym_cursor_for_bytes (code, FALSE))
                              : -1;

  return distance >= 0
         && capsym_extent_contains (
             capsym_frame_table_find_extent (&self->eh_frame, self->elf, vaddr), vaddr + distance);
}

static const CapsymElfSymbol *
find_symbol (CapsymEntries *self, guint64 vaddr)
{
  if (self->symbols == NULL)
    {
      self->symbols = capsym_elf_symbols_new (0);
      if (!capsym_elf_symbols_add (self->symbols, self->elf, SHT_SYMTAB, self->elf, NULL))
        capsym_elf_symbols_add (self->symbols, self->elf, SHT_DYNSYM, self->elf, NULL);
      capsym_elf_symbols_finish (self->symbols);
    }
  return capsym_elf_symbols_find (self->symbols, vaddr);
}

gboolean
capsym_entries_find_function (CapsymEntries *self, guint64 file_offset, CapsymRange *function)
{
  guint64 vaddr;

  if (!capsym_elf_offset_to_vaddr (self->elf, file_offset, &vaddr))
    return FALSE;

  const CapsymExtent extent = capsym_frame_table_find_extent (&self->eh_frame, self->elf, vaddr);
  const CapsymElfSymbol *symbol = extent.size == 0 ? find_symbol (self, vaddr) : NULL;
  if (extent.size == 0 && (symbol == NULL || !symbol->had_size))
    return FALSE;

  function->start = file_offset - (vaddr - (symbol == NULL ? extent.vaddr : symbol->vaddr));
  function->end = function->start + (symbol == NULL ? extent.size : symbol->size);
  return TRUE;
}

/* musl, and glibc before 2.34, call through a pointer and pass the result straight to exit() or
 * pthread_exit(), in the same file. */
static gboolean
passes_result_to_exit (CapsymEntries *self, guint64 file_offset, guint64 vaddr)
{
  static const char *const exits[] = { "exit", "pthread_exit", "__pthread_exit", NULL };
  CapsymInstruction before, move, call;

  if (!capsym_code_decode (self->code, file_offset, &move) || move.x86.opcode != 0x89
      || move.x86.reg != 0 || !capsym_code_decode (self->code, move.next, &call)
      || call.flow != CAPSYM_FLOW_CALL || call.target == 0
      || !capsym_code_decode (self->code, file_offset - 2, &before)
      || before.flow != CAPSYM_FLOW_CALL || before.next != file_offset)
    return FALSE;

  const CapsymElfSymbol *callee = find_symbol (self, vaddr + (call.target - file_offset));
  g_autofree char *name = g_strdup (callee != NULL ? callee->name : "");
  return g_strv_contains (exits, g_strdelimit (name, "@", '\0'));
}

gboolean
capsym_entries_is_start_code (CapsymEntries *self, guint64 file_offset)
{
  guint64 vaddr;

  /* On AArch64 the C libraries keep frame pointers, which lead on to the entry itself. */
  return self->code->machine->link == 0 && capsym_code_follows_call (self->code, file_offset)
         && capsym_elf_offset_to_vaddr (self->elf, file_offset, &vaddr)
         && (is_in_glibc_start_code (self, file_offset, vaddr)
             || passes_result_to_exit (self, file_offset, vaddr));
}
