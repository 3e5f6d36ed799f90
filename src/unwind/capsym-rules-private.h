/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How to get from the stack frame at one address to its caller's. */
#pragma once

#include "unwind/capsym-expression-private.h"

/* Room for the callee-saved registers of any machine. */
#define CAPSYM_MAX_SAVED_REGISTERS 12

typedef enum
{
  CAPSYM_RULES_NONE,
  CAPSYM_RULES_NO_FILE, /* the mapped file is not at hand, so nothing is known */
  CAPSYM_RULES_OPAQUE,  /* generated code that may use the frame pointer for anything */
  CAPSYM_RULES_CALL,
  CAPSYM_RULES_INFERRED,   /* from the instructions; the caller that they give must be verified */
  CAPSYM_RULES_OUTERMOST,  /* a thread's entry, which has no caller */
  CAPSYM_RULES_COROUTINE,  /* a coroutine's entry, which no instruction called */
  CAPSYM_RULES_SIGNAL,     /* its "caller" was interrupted */
  CAPSYM_RULES_TRAMPOLINE, /* a signal trampoline, recognised by its instructions */
  CAPSYM_RULES_STUB,       /* in a PLT that has no call frame information */
} CapsymUnwindRulesKind;

typedef struct
{
  gint32 number;
  gint32 offset; /* from the CFA */
} CapsymSavedRegister;

/* Compared byte by byte, so zero it before filling it. */
typedef struct
{
  CapsymUnwindRulesKind kind;
  gboolean follows_call; /* the address is right after a call instruction */
  gboolean
      is_frameless; /* known to have no frame record, so a frame-pointer walk skips its caller */
  guint return_register;

  /* Nearly all rules are offsets. These count if `n_cfa_ops` is 0. */
  guint cfa_register; /* CAPSYM_MAX_REGISTERS if the CFA is unknown */
  gint32 cfa_offset;
  guint n_saved;
  CapsymSavedRegister saved[CAPSYM_MAX_SAVED_REGISTERS];

  /* The others are DWARF expressions. */
  guint8 n_cfa_ops;
  guint8 n_ops[CAPSYM_MAX_REGISTERS]; /* 0 for a register that keeps its value */
  Dwarf_Op ops[];                     /* of the CFA, then of each register in turn */
} CapsymUnwindRules;

static inline void
capsym_rules_add_saved (CapsymUnwindRules *self, guint number, gint32 offset)
{
  g_assert (self->n_saved < CAPSYM_MAX_SAVED_REGISTERS);
  self->saved[self->n_saved++] = (CapsymSavedRegister){ (gint32)number, offset };
}

/* NULL if the register keeps its value, or the rules are expressions. */
static inline const CapsymSavedRegister *
capsym_rules_find_saved (const CapsymUnwindRules *self, guint number)
{
  for (guint i = 0; i < self->n_saved; i++)
    if (self->saved[i].number == (gint32)number)
      return &self->saved[i];
  return NULL;
}
