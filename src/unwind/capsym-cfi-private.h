/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The rules for each address of one file: from its call frame information, else from `.sframe`,
 * else from its instructions. It stays on one thread. */
#pragma once

#include "files/capsym-file-private.h"
#include "unwind/capsym-functions-private.h"
#include "unwind/capsym-rules-private.h"

typedef struct _CapsymCfi CapsymCfi;

/* If @file is NULL, or not an ELF file that a kernel of @architecture runs, there are no rules. */
CapsymCfi *capsym_cfi_new (CapsymFile *file, const char *architecture);
void capsym_cfi_free (CapsymCfi *self);

/* The machine whose registers the rules are about, or NULL if there are no rules. */
const CapsymMachine *capsym_cfi_get_machine (const CapsymCfi *self);

/* Never NULL. A return address gets the rules of its call. */
const CapsymUnwindRules *capsym_cfi_find (CapsymCfi *self, guint64 file_offset, gboolean is_return);

/* File offsets around @file_offset whose rules are neither CAPSYM_RULES_OUTERMOST nor
 * CAPSYM_RULES_NO_FILE. It is empty if that is not sure of @file_offset itself. */
CapsymRange capsym_cfi_find_called_code (CapsymCfi *self, guint64 file_offset);

/* Whether this return address is in the C library's caller of main() or of a thread's function. */
gboolean capsym_cfi_is_start_code (CapsymCfi *self, guint64 file_offset);

/* NULL unless the file is for x86-64. */
CapsymFunctions *capsym_cfi_get_functions (CapsymCfi *self);

/* How many addresses it remembers the rules of. */
guint capsym_cfi_get_n_cached (const CapsymCfi *self);
