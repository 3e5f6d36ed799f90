/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Names from what stock Sysprof embeds: `__symbols__`, kallsyms and jitmap frames, with the
 * modules taken from the map frames. */
#pragma once

#include "process/capsym-process-table-private.h"
#include "symbols/capsym-symbol-index-private.h"
#include "symbols/capsym-symbol-table-private.h"

typedef struct _CapsymStockSymbols CapsymStockSymbols;

/* Borrows all three. @table may be NULL. */
CapsymStockSymbols *capsym_stock_symbols_new (CapsymCapture *capture,
                                              const CapsymProcessTable *processes,
                                              const CapsymSymbolTable *table);
void capsym_stock_symbols_free (CapsymStockSymbols *self);

void capsym_stock_symbols_lookup (CapsymStockSymbols *self, gint32 pid, gint64 time,
                                  CapsymAddress address, CapsymSymbolized *result);
