/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files of an imported recording, for its unwinder. They are found and verified just as those
 * that give the names. */
#pragma once

#include "capture/capsym-writer.h"
#include "files/capsym-symbol-options-private.h"
#include "unwind/capsym-unwinder-private.h"

typedef struct _CapsymImportUnwindFiles CapsymImportUnwindFiles;

/* @writer already has the recording's origin and its end. Borrows @options. */
CapsymImportUnwindFiles *capsym_import_unwind_files_new (CapsymWriter *writer,
                                                         const CapsymSymbolOptions *options,
                                                         GError **error);
void capsym_import_unwind_files_free (CapsymImportUnwindFiles *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymImportUnwindFiles, capsym_import_unwind_files_free)

CapsymUnwindFiles capsym_import_unwind_files_get (CapsymImportUnwindFiles *self);
