/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From resolved sampled addresses to the symbol table. The stock readers know neither time nor
 * context, and each has quirks. docs/formats.md gives the rules and their reasons. */
#pragma once

#include "resolve/capsym-sampled-addresses-private.h"
#include "symbols/capsym-symbol-table-private.h"

/* Returns the table's stored form. @pids are CapsymPidAddresses, by unsigned pid, whose functions
 * are in the modules of @symbol_index. */
GBytes *capsym_build_symbol_table (const GArray *pids, const CapsymSymbolIndex *symbol_index,
                                   guint n_workers, gboolean swap, GError **error);
