/* Why a module lacks names, and what to do about it. A capture stores the keyword, so the text
 * comes in the reader's language. */
#pragma once

#include "base/capsym-private.h"

typedef enum
{
  CAPSYM_PROBLEM_NONE,
  CAPSYM_PROBLEM_OTHER,
  CAPSYM_PROBLEM_NOT_BUNDLED,
  CAPSYM_PROBLEM_NOT_IN_TABLE,
  CAPSYM_PROBLEM_FILE_MISSING,
  CAPSYM_PROBLEM_FILE_UNREADABLE,
  CAPSYM_PROBLEM_FILE_DIFFERS,
  CAPSYM_PROBLEM_FILE_UNVERIFIED,
  CAPSYM_PROBLEM_BAD_ELF,
  CAPSYM_PROBLEM_STRIPPED,
  CAPSYM_PROBLEM_NO_SYMBOL,
  CAPSYM_PROBLEM_OTHER_VDSO,
  CAPSYM_PROBLEM_NO_FILE,
  CAPSYM_PROBLEM_UNMAPPED,
  CAPSYM_PROBLEM_MAPS_LOST,
  CAPSYM_PROBLEM_NO_JIT_NAMES,
  CAPSYM_PROBLEM_JIT_REFUSED,
  CAPSYM_PROBLEM_KERNEL_HIDDEN,
  CAPSYM_PROBLEM_OTHER_KERNEL,
  CAPSYM_PROBLEM_KERNEL_SKIPPED,
  CAPSYM_PROBLEM_NO_KERNEL_SYMBOL,
  CAPSYM_PROBLEM_NO_GUEST_SYMBOLS,
  CAPSYM_N_PROBLEMS
} CapsymProblem;

const char *capsym_problem_get_keyword (CapsymProblem problem);

/* NULL gives CAPSYM_PROBLEM_NONE, and a later version's keyword CAPSYM_PROBLEM_OTHER. */
CapsymProblem capsym_problem_from_keyword (const char *keyword);

/* A printable clause, with @detail if that is not NULL. */
char *capsym_problem_dup_reason (CapsymProblem problem, const char *detail);

/* NULL where nothing can be done. */
const char *capsym_problem_get_remedy (CapsymProblem problem);
