/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-machine-private.h"

#include <elf.h>

/* DWARF has rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15 and rip. */
static const guint8 x86_64_perf_numbers[]
    = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 };
static const guint8 x86_64_saved[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };

/* eax, ecx, edx, ebx, esp, ebp, esi, edi and eip. */
static const guint8 x86_perf_numbers[] = { 0, 2, 3, 1, 7, 6, 4, 5, 8 };

/* x0 to x30, sp and pc, for DWARF, perf_event and a signal frame alike. */
static const guint8 aarch64_numbers[]
    = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
        17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };

static const CapsymMachine x86_64 = {
  .elf_machine = EM_X86_64,
  .word_size = 8,

  .n_registers = G_N_ELEMENTS (x86_64_perf_numbers),
  .sp = 7,
  .fp = 6,
  .pc = 16,
  .perf_numbers = x86_64_perf_numbers,
  .callee_saved = 0xf048,
  .landing_pad = "\xf3\x0f\x1e\xfa",

  /* mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi */
  .coroutine_root = "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff",
  .coroutine_root_size = 10,

  /* mov $15, %rax; syscall. The registers follow a ucontext's flags, link and stack. */
  .trampoline = { "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9, 40, x86_64_saved },
};

static const CapsymMachine x86 = {
  .elf_machine = EM_386,
  .word_size = 4,

  .n_registers = G_N_ELEMENTS (x86_perf_numbers),
  .sp = 4,
  .fp = 5,
  .pc = 8,
  .perf_numbers = x86_perf_numbers,
  .callee_saved = 0xe8,
  .landing_pad = "\xf3\x0f\x1e\xfb",

  /* lea (%esp,%ebx,4), %esp */
  .coroutine_root = "\x8d\x24\x9c",
  .coroutine_root_size = 3,
};

static const CapsymMachine aarch64 = {
  .elf_machine = EM_AARCH64,
  .word_size = 8,
  .signs_returns = TRUE,
  .n_registers = G_N_ELEMENTS (aarch64_numbers),
  .sp = 31,
  .fp = 29,
  .pc = 32,
  .link = 30,
  .perf_numbers = aarch64_numbers,
  .callee_saved = 0x3ff80000,
  .landing_pad = "\x5f\x24\x03\xd5",

  /* mov x8, #139; svc #0. The registers follow a siginfo, a ucontext's head and a fault address. */
  .trampoline = { "\x68\x11\x80\xd2\x01\x00\x00\xd4", 8, 128 + 176 + 8, aarch64_numbers },
};

const CapsymMachine *
capsym_machine_find (const char *architecture, gboolean is_32_bit_program)
{
  if (architecture == NULL)
    return NULL;
  if (g_str_equal (architecture, "x86_64"))
    return is_32_bit_program ? &x86 : &x86_64;
  if (g_strv_contains ((const char *const[]){ "i386", "i486", "i586", "i686", NULL }, architecture))
    return is_32_bit_program ? &x86 : NULL;
  return g_str_equal (architecture, "aarch64") && !is_32_bit_program ? &aarch64 : NULL;
}

guint64
capsym_machine_get_perf_mask (const char *architecture)
{
  guint64 mask = 0;

  for (gboolean is_32_bit = FALSE; is_32_bit <= TRUE; is_32_bit++)
    {
      const CapsymMachine *machine = capsym_machine_find (architecture, is_32_bit);
      for (guint i = 0; machine != NULL && i < machine->n_registers; i++)
        mask |= G_GUINT64_CONSTANT (1) << machine->perf_numbers[i];
    }
  return mask;
}

CapsymRegisters
capsym_machine_read_registers (const CapsymMachine *self, guint64 perf_mask, CapsymCursor values)
{
  CapsymRegisters registers = { 0 };

  for (guint i = 0; i < self->n_registers; i++)
    {
      const guint64 bit = G_GUINT64_CONSTANT (1) << self->perf_numbers[i];
      CapsymCursor at = values;

      capsym_cursor_take_array (&at, __builtin_popcountll (perf_mask & (bit - 1)), 8);
      const guint64 value = capsym_cursor_u64 (&at);
      if ((perf_mask & bit) && !at.overrun)
        capsym_registers_set (&registers, i, capsym_machine_cut (self, value));
    }
  return registers;
}
