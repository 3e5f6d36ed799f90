/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Identical code folding: a compiler or linker keeps one copy of functions whose code is the same.
 * Such code gets all its names, and each call of it says which one it calls. */
#pragma once

#include "resolve/elf/capsym-elf-job-private.h"
#include "resolve/elf/capsym-elf-symbols-private.h"

typedef struct
{
  const CapsymFunction *function;
  GPtrArray *names;      /* the first is that of the function whose lines it has */
  gboolean may_be_alias; /* C's names: only debug information tells them from aliases */
  gboolean has_owner;    /* DWARF has a function there */
  gboolean has_mixed_lines;
} CapsymFoldedCode;

/* Adds @function to the job's `folded` if other symbols at its address are other functions. */
void capsym_elf_job_find_folded (CapsymElfJob *self, const CapsymElfSymbols *symbols,
                                 const CapsymElfSymbol *symbol, const CapsymFunction *function);

/* Gives the functions in `folded` their joined names. */
void capsym_elf_job_name_folded (CapsymElfJob *self);
