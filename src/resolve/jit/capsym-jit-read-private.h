/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The readers of the two files in which JITs describe their code. Error messages are clauses of a
 * sentence. */
#pragma once

#include "resolve/jit/capsym-jit-table-private.h"
#include "symbols/capsym-module-private.h"

/* Lines are `START SIZE NAME`. @growth, an array of CapsymGrowthStep or NULL, gives their times. */
gboolean capsym_perf_map_read (CapsymJitTable *table, const CapsymFile *file, const GArray *growth,
                               GError **error);

/* Its times count only if @has_same_clock. A last record that is cut short is left out. */
gboolean capsym_jitdump_read (CapsymJitTable *table, CapsymFile *file, gboolean has_same_clock,
                              GError **error);

/* Gives lines and inlined calls to @ranges, which are sorted and lie in @symbol. */
void capsym_jitdump_find_lines (const CapsymJitSymbol *symbol, CapsymModule *module,
                                CapsymOffsetRange *ranges, guint n_ranges);
