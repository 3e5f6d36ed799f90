/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Our reader of call frame information against libdw's, on every row of this machine's libraries.
 */
#include "resolve/elf/capsym-frame-table-private.h"
#include "unwind/capsym-call-frames-private.h"
#include "unwind/capsym-cfi-private.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <link.h>
#include <sys/utsname.h>

/* A rule that is a plain offset has a shorter form in each of the two readers. */
static void
assert_same_ops (const Dwarf_Op *ours, gsize n_ours, const Dwarf_Op *theirs, gsize n_theirs)
{
  for (gsize i = 0, n = 0; i < n_ours || n < n_theirs; i++)
    {
      g_assert_cmpuint (i, <, n_ours);
      if (ours[i].atom == DW_OP_plus_uconst && ours[i].number == 0)
        continue;
      g_assert_cmpuint (n, <, n_theirs);
      g_assert_cmpuint (ours[i].atom, ==, theirs[n].atom);
      g_assert_cmpuint (ours[i].number, ==, theirs[n].number);
      g_assert_cmpuint (ours[i].number2, ==, theirs[n++].number2);
    }
}

static void
assert_same_rules (const CapsymMachine *machine, const CapsymUnwindRules *head,
                   const Dwarf_Op *our_ops, Dwarf_Frame *frame)
{
  const Dwarf_Op cfa = { DW_OP_bregx, head->cfa_register, head->cfa_offset };
  Dwarf_Op room[3] = { 0 }, *ops;
  size_t n_ops;

  g_assert_cmpint (dwarf_frame_cfa (frame, &ops, &n_ops), ==, 0);
  assert_same_ops (head->n_cfa_ops > 0 ? our_ops : &cfa, MAX (head->n_cfa_ops, 1), ops, n_ops);
  our_ops += head->n_cfa_ops;
  for (guint i = 0; i < machine->n_registers; our_ops += head->n_ops[i++])
    {
      const CapsymSavedRegister *saved = capsym_rules_find_saved (head, i);
      const Dwarf_Op at_offset[]
          = { { DW_OP_call_frame_cfa }, { DW_OP_plus_uconst, saved != NULL ? saved->offset : 0 } };

      memset (room, 0, sizeof room);
      g_assert_cmpint (dwarf_frame_register (frame, (int)i, room, &ops, &n_ops), ==, 0);

      /* libdw spells out that the caller's stack pointer is the CFA. */
      if (i == machine->sp && n_ops == 2 && ops[1].atom == DW_OP_stack_value && head->n_ops[i] == 0)
        n_ops = 0;
      assert_same_ops (saved != NULL ? at_offset : our_ops, saved != NULL ? 2 : head->n_ops[i], ops,
                       n_ops);
    }
}

/* Returns the end of the row. */
static guint64
compare_at (CapsymCallFrames *ours, Dwarf_CFI *theirs, const CapsymMachine *machine, guint64 vaddr)
{
  g_autoptr (GByteArray) ops = g_byte_array_sized_new (sizeof (Dwarf_Op));
  CapsymUnwindRules head = { 0 };
  const CapsymUnwindRulesKind kind = capsym_call_frames_find (ours, vaddr, &head, ops);
  g_autofree Dwarf_Frame *frame = NULL;
  Dwarf_Op room[3], *return_ops;
  Dwarf_Addr end;
  size_t n_ops;
  bool is_signal;

  if (dwarf_cfi_addrframe (theirs, vaddr, &frame) != 0)
    return vaddr + 1;

  const int return_register = dwarf_frame_info (frame, NULL, &end, &is_signal);

  dwarf_frame_register (frame, return_register, room, &return_ops, &n_ops);
  if (n_ops == 0 && return_ops != NULL)
    g_assert_cmpint (kind, ==, CAPSYM_RULES_OUTERMOST);

  /* libdw refuses a new register for a CFA that is an expression. Like libgcc, we take it. */
  else if (dwarf_frame_cfa (frame, &return_ops, &n_ops) == 0)
    {
      g_assert_cmpint (kind, ==, is_signal ? CAPSYM_RULES_SIGNAL : CAPSYM_RULES_CALL);
      g_assert_cmpint (head.return_register, ==, return_register);
      assert_same_rules (machine, &head, (const Dwarf_Op *)ops->data, frame);
    }
  return end;
}

static int
compare_file (struct dl_phdr_info *info, size_t size, void *n_rows)
{
  g_autoptr (CapsymFile) file
      = capsym_file_open (*info->dlpi_name != '\0' ? info->dlpi_name : "/proc/self/exe", NULL);
  struct utsname system;

  if (file == NULL)
    return 0;
  uname (&system);

  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  const CapsymMachine *machine = capsym_machine_find (system.machine, sizeof (long) == 4);
  g_auto (CapsymFrameTable) table = { 0 };

  capsym_frame_table_init_eh_frame (&table, elf);

  CapsymFrameEntry entry;
  CapsymCallFrames *ours = capsym_call_frames_new (elf, machine);
  Elf *handle = elf_begin (file->fd, ELF_C_READ, NULL);
  Dwarf_CFI *theirs = dwarf_getcfi_elf (handle);

  for (guint64 offset = 0; machine != NULL && capsym_frame_table_next (&table, &offset, &entry);)
    {
      const CapsymExtent function = entry.extent;

      g_assert_cmpuint (capsym_frame_table_find_next_start (&table, elf, function.vaddr - 1), ==,
                        function.vaddr);
      for (guint64 vaddr = function.vaddr; capsym_extent_contains (function, vaddr);
           ++*(guint *)n_rows)
        {
          vaddr = compare_at (ours, theirs, machine, vaddr);
          compare_at (ours, theirs, machine, vaddr - 1);
        }
    }
  dwarf_cfi_end (theirs);
  elf_end (handle);
  capsym_call_frames_free (ours);
  return 0;
}

static void
test_against_libdw (void)
{
  guint n_rows = 0;

  elf_version (EV_CURRENT);
  dl_iterate_phdr (compare_file, &n_rows);
  g_test_message ("%u rows", n_rows);
  g_assert_cmpuint (n_rows, >, 10000);
}

/* Every fourth offset of the C library, which has the entry of each thread. */
static void
test_called_code_has_no_entry (void)
{
  struct utsname system;
  Dl_info info;

  uname (&system);
  g_assert_true (dladdr (dlsym (RTLD_DEFAULT, "gnu_get_libc_version"), &info));

  g_autoptr (CapsymFile) file = capsym_file_open (info.dli_fname, NULL);
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  const GElf_Shdr *text = &capsym_elf_find_section (elf, ".text")->header;
  CapsymCfi *cfi = capsym_cfi_new (file, system.machine);
  guint n_called = 0, n_outermost = 0;
  CapsymRange last = { 0 };

  for (guint64 offset = text->sh_offset; offset < text->sh_offset + text->sh_size; offset += 4)
    {
      const CapsymRange called = capsym_cfi_find_called_code (cfi, offset);
      const gboolean is_called = capsym_range_contains (called, offset);
      const gboolean is_outermost
          = capsym_cfi_find (cfi, offset, FALSE)->kind == CAPSYM_RULES_OUTERMOST;

      g_assert_false (is_called && is_outermost);
      if (capsym_range_contains (last, offset)
          || (offset > text->sh_offset && capsym_range_contains (called, offset - 4)))
        g_assert_cmpmem (&called, sizeof called, &last, sizeof last);
      n_called += is_called;
      n_outermost += is_outermost;
      last = called;
    }
  g_assert_cmpuint (n_outermost, >, 0);
  if (capsym_elf_find_section (elf, ".sframe") == NULL)
    g_assert_cmpuint (n_called, >, text->sh_size / 4 * 9 / 10);
  capsym_cfi_free (cfi);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/call-frames/agree-with-libdw", test_against_libdw);
  g_test_add_func ("/call-frames/called-code-has-no-entry", test_called_code_has_no_entry);
  return g_test_run ();
}
