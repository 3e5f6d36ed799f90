/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* ELF files: symbols, PLTs, Go's table, DWARF, archives, demangling and call frame information. */
#include "fuzz.h"

#include "files/capsym-elf-archive-private.h"
#include "resolve/capsym-demangle-private.h"
#include "unwind/capsym-cfi-private.h"
#include "unwind/capsym-step-private.h"

static void
try_unwinding (CapsymFile *file, const uint8_t *stack, size_t size)
{
  CapsymCfi *cfi = capsym_cfi_new (file, "x86_64");
  const CapsymMachine *machine = capsym_cfi_get_machine (cfi);

  for (guint64 offset = 0; machine != NULL && offset < MIN (file->size, N_PLACES * STRIDE);
       offset += STRIDE)
    {
      const CapsymUnwindRules *rules = capsym_cfi_find (cfi, offset, offset % 2 == 1);
      CapsymUnwindState walk = { { machine, 0x1000, capsym_cursor (stack, size, FALSE) } };

      for (guint number = 0; number < machine->n_registers; number++)
        capsym_registers_set (&walk.registers, number, 0x1000 + 8 * number);
      if (offset % 64 == 0)
        capsym_cfi_is_start_code (cfi, offset);

      const CapsymRange called = capsym_cfi_find_called_code (cfi, offset);

      g_assert_true (called.end == 0 || capsym_range_contains (called, offset));
      if (rules->kind == CAPSYM_RULES_CALL || rules->kind == CAPSYM_RULES_INFERRED
          || rules->kind == CAPSYM_RULES_SIGNAL)
        capsym_step_by_rules (&walk, rules);
    }
  capsym_cfi_free (cfi);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (CapsymFile) file = fuzz_open_file (data, size);
  g_autofree char *symbol = g_strndup ((const char *)data, size);
  g_autofree char *name = symbol != NULL ? capsym_demangle (symbol, &(guint){ 0 }) : NULL;
  guint64 member_offset;
  g_autoptr (CapsymElf) member
      = capsym_archive_open_member (&(CapsymArchive){ file }, size / 2, &member_offset);

  fuzz_resolve (file);
  try_unwinding (file, data, size);
  return 0;
}
