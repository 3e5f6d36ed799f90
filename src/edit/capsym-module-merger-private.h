/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The modules of a merged capture. Those of the inputs that are the same code become one, as far as
 * they agree about its ranges. */
#pragma once

#include "symbols/capsym-symbol-index-private.h"

typedef struct _CapsymModuleMerger CapsymModuleMerger;

/* Borrows @symbol_index, and adds the modules to it. */
CapsymModuleMerger *capsym_module_merger_new (CapsymSymbolIndex *symbol_index);
void capsym_module_merger_free (CapsymModuleMerger *self);

void capsym_module_merger_begin_input (CapsymModuleMerger *self);

/* These two add an offset range, and return its function in the result. */
const CapsymFunction *capsym_module_merger_add (CapsymModuleMerger *self, guint64 offset,
                                                const CapsymFunction *function,
                                                const CapsymLine *line);
const CapsymFunction *capsym_module_merger_add_skipped_kernel (CapsymModuleMerger *self,
                                                               CapsymContext context,
                                                               guint64 address);

/* Puts each module's ranges in order. */
void capsym_module_merger_finish (CapsymModuleMerger *self);
