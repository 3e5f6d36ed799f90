/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The notes that say where a kernel's modules and generated code lay. */
#pragma once

#include "capture/capsym-writer.h"
#include "symbols/capsym-kallsyms-private.h"

/* The note for a module's range, or for the end of a module if @name is NULL. */
void capsym_kernel_write_map_note (CapsymWriter *writer, gint64 time, guint64 start, guint64 end,
                                   const char *name, const char *build_id, const gint32 *guest_pid);

/* The note for generated code that was loaded or, with @is_gone, unloaded. */
void capsym_kernel_write_symbol_note (CapsymWriter *writer, gint64 time,
                                      const CapsymKernelSymbol *symbol, gboolean is_gone);
