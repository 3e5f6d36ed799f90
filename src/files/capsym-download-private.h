/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Files from the debuginfod servers in DEBUGINFOD_URLS. */
#pragma once

#include "files/capsym-debug-scope-private.h"
#include "files/capsym-elf-private.h"

typedef enum
{
  CAPSYM_DOWNLOAD_DEBUG_FILE,
  CAPSYM_DOWNLOAD_CODE,
} CapsymDownloadKind;

/* Returns a file that has @build_id, or NULL. Nothing is asked for if @build_id is NULL, no server
 * is set, the options forbid it or downloads have been ended. */
CapsymElf *capsym_download (const CapsymDebugScope *scope, CapsymDownloadKind kind,
                            const char *build_id);

/* The same for the source file that the DWARF of that build calls @path. */
CapsymFile *capsym_download_source (const CapsymDebugScope *scope, const char *build_id,
                                    const char *path);
