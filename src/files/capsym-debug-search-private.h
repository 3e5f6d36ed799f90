/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finding a module's debug files on this machine, in the order that docs/debug-info.md gives. */
#pragma once

#include "files/capsym-debug-link-private.h"
#include "files/capsym-debug-scope-private.h"
#include "symbols/capsym-problem.h"

/* The first file that lay where a debug file would, and was of no use. */
typedef struct
{
  CapsymProblem problem;
  char *path; /* or NULL */
} CapsymDebugMiss;

/* Calls @func with each file that @link may refer to. @linking is the file that has the link, or
 * NULL. Returns whether @func ended the search. */
gboolean capsym_debug_search (const CapsymDebugScope *scope, const CapsymDebugLink *link,
                              const CapsymFile *linking, CapsymCandidateFunc func,
                              gpointer user_data);

/* A verified file with DWARF, or else with a symbol table, for the module whose own file is @code.
 * Where that is NULL, @build_id alone decides. @miss is replaced. */
CapsymElf *capsym_debug_find_file (const CapsymDebugScope *scope, const CapsymElf *code,
                                   const char *build_id, CapsymDebugMiss *miss);

/* A file with @build_id that has the code too. */
CapsymElf *capsym_debug_find_code (const CapsymDebugScope *scope, const char *build_id);

/* The file of dwz that @link, in the file @linking, refers to. It is downloaded if need be. */
CapsymElf *capsym_debug_find_shared (const CapsymDebugScope *scope, const CapsymDebugLink *link,
                                     const CapsymFile *linking);
