/* From resolved sites to the table for stock readers, which know neither time nor context and
 * each have their own ways. docs/formats.md gives the rules and their reasons. */
#pragma once

#include "resolve/capsym-sampled-addresses-private.h"

/* @pids are CapsymPidAddresses whose functions are in the modules of @symbol_index. */
CapsymSymbolTable *capsym_build_symbol_table (const GArray *pids,
                                              const CapsymSymbolIndex *symbol_index,
                                              guint n_workers);
