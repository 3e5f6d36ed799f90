/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What unwinding needs to know of a processor. Registers go by their DWARF numbers. */
#pragma once

#include "base/capsym-cursor-private.h"
#include "base/capsym-private.h"

#define CAPSYM_MAX_REGISTERS 33

/* The code to which a signal handler returns, for where it has no call frame information. */
typedef struct
{
  const char *code;
  guint code_size;
  guint saved_offset;  /* from the stack pointer to the interrupted registers */
  const guint8 *saved; /* which they are, in order; all of the machine's */
} CapsymTrampoline;

typedef struct
{
  guint16 elf_machine;
  guint word_size;
  gboolean signs_returns; /* a return address may have a signature in its top bits */
  guint n_registers;
  guint sp;
  guint fp;
  guint pc;
  guint link;                 /* where a call leaves its return address, or 0 if on the stack */
  const guint8 *perf_numbers; /* each register's bit in perf_event's masks */
  guint64 callee_saved;       /* a bit for each register that a call preserves */
  CapsymTrampoline trampoline;
  const char *landing_pad;    /* the 4 bytes that may start a function */
  const char *coroutine_root; /* the first instructions of glibc's __start_context */
  guint coroutine_root_size;
} CapsymMachine;

/* @architecture is the kernel's, as `uname -m`. NULL if its programs cannot be unwound. */
const CapsymMachine *capsym_machine_find (const char *architecture, gboolean is_32_bit_program);

/* The registers to sample on such a kernel, or 0. */
guint64 capsym_machine_get_perf_mask (const char *architecture);

/* A thread at one frame of its stack. */
typedef struct
{
  guint64 values[CAPSYM_MAX_REGISTERS];
  guint64 known; /* a bit for each */
} CapsymRegisters;

static inline gboolean
capsym_registers_get (const CapsymRegisters *self, guint64 number, guint64 *value)
{
  if (number >= CAPSYM_MAX_REGISTERS || !(self->known >> number & 1))
    return FALSE;
  *value = self->values[number];
  return TRUE;
}

static inline void
capsym_registers_set (CapsymRegisters *self, guint number, guint64 value)
{
  self->values[number] = value;
  self->known |= G_GUINT64_CONSTANT (1) << number;
}

static inline void
capsym_registers_forget (CapsymRegisters *self, guint number)
{
  self->known &= ~(G_GUINT64_CONSTANT (1) << number);
}

static inline guint64
capsym_machine_cut (const CapsymMachine *self, guint64 value)
{
  return self->word_size == 4 ? (guint32)value : value;
}

/* Adds @value to @hash. The top bits of the result are the best. */
static inline guint64
capsym_hash_mix (guint64 hash, guint64 value)
{
  return ((hash << 23 | hash >> 41) ^ value) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
}

/* @values has one number for each bit of @perf_mask. */
CapsymRegisters capsym_machine_read_registers (const CapsymMachine *self, guint64 perf_mask,
                                               CapsymCursor values);
