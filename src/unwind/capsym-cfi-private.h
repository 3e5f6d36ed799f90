/* One file's call frame information, as rules for each address. It stays on one thread. */
#pragma once

#include "files/capsym-file-private.h"
#include "unwind/capsym-expression-private.h"

typedef enum
{
  CAPSYM_RULES_NONE,
  CAPSYM_RULES_CALL,
  CAPSYM_RULES_OUTERMOST,  /* a thread's entry, which has no caller */
  CAPSYM_RULES_SIGNAL,     /* its "caller" was interrupted */
  CAPSYM_RULES_TRAMPOLINE, /* a signal trampoline, recognised by its instructions */
  CAPSYM_RULES_STUB,       /* in a PLT that has no call frame information */
} CapsymUnwindRulesKind;

/* How to get from a stack frame to its caller's. Only a call and a signal have more than `kind`. */
typedef struct
{
  CapsymUnwindRulesKind kind;
  guint return_register;
  guint8 n_cfa_ops;
  guint8 n_ops[CAPSYM_MAX_REGISTERS]; /* 0 for a register that keeps its value */
  Dwarf_Op ops[];                     /* of the CFA, then of each register in turn */
} CapsymUnwindRules;

typedef struct _CapsymCfi CapsymCfi;

/* If @file is NULL, or not an ELF file for @machine, there are no rules. */
CapsymCfi *capsym_cfi_new (CapsymFile *file, const CapsymMachine *machine);
void capsym_cfi_free (CapsymCfi *self);

/* Never NULL. A return address gets the rules of its call. */
const CapsymUnwindRules *capsym_cfi_find (CapsymCfi *self, guint64 file_offset, gboolean is_return);

/* How many addresses it remembers the rules of. */
guint capsym_cfi_get_n_cached (const CapsymCfi *self);
