/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Why a module lacks names, and what to do about it. A capture stores the keyword, so the text
 * comes in the reader's language. */
#pragma once

#include "base/capsym-private.h"
#include "symbols/capsym-problem.h"

const char *capsym_problem_get_keyword (CapsymProblem problem);

/* NULL gives CAPSYM_PROBLEM_NONE, and a later version's keyword CAPSYM_PROBLEM_OTHER. */
CapsymProblem capsym_problem_from_keyword (const char *keyword);

/* A printable clause, with @detail if that is not NULL. */
char *capsym_problem_dup_reason (CapsymProblem problem, const char *detail);

/* NULL where nothing can be done. */
const char *capsym_problem_get_remedy (CapsymProblem problem);

static inline gboolean
capsym_problem_lacks_debug_file (CapsymProblem problem)
{
  return problem == CAPSYM_PROBLEM_STRIPPED || problem == CAPSYM_PROBLEM_DEBUG_FILE_DIFFERS
         || problem == CAPSYM_PROBLEM_DEBUG_FILE_DAMAGED;
}
