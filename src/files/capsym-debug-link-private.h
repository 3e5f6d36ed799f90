/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What an ELF file says about the files that hold its debug information, and where those may be. */
#pragma once

#include "base/worker/capsym-worker-pool-private.h"
#include "files/capsym-elf-private.h"

/* An ELF file's reference to the file that has its debug information. Either string may be NULL. */
typedef struct
{
  char *name; /* a path, which if relative starts from the folder of the file that links */
  char *build_id;
  guint32 checksum; /* the CRC of the linked file, if the link is a `.gnu_debuglink` */
} CapsymDebugLink;

/* Is called with each file that may be the wanted one, and returns TRUE to end the search. */
typedef gboolean (*CapsymCandidateFunc) (CapsymFile *file, gpointer user_data);

void capsym_debug_link_clear (CapsymDebugLink *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymDebugLink, capsym_debug_link_clear)

/* The link to the file's own debug file. */
void capsym_debug_link_init (CapsymDebugLink *self, const CapsymElf *elf);

/* The link to the DWARF that dwz moved to a shared file. Returns whether there is one. */
gboolean capsym_debug_link_init_shared (CapsymDebugLink *self, const CapsymElf *elf);

/* Whether @candidate is the file that such a shared link means. */
gboolean capsym_debug_link_is_shared_file (const CapsymDebugLink *self, const CapsymElf *candidate);

gboolean capsym_debug_link_checksum_matches (const CapsymDebugLink *self, const CapsymFile *file);

/* The system's folder of debug files for the program at @path. */
const char *capsym_debug_folder_for (const char *path);

/* The paths to try for a link of the file @owner: inside a folder of debug files, and on a whole
 * system. Names come before build ids, which two programs can share. */
GPtrArray *capsym_debug_link_list_in_folder (const CapsymDebugLink *self, const char *owner);
GPtrArray *capsym_debug_link_list_in_root (const CapsymDebugLink *self, const char *owner);

/* Calls @func with each file inside @root_fd that the links of @file, and of those files, lead
 * to. */
void capsym_debug_link_follow_all (CapsymFile *file, int root_fd, CapsymWorkerPool *workers,
                                   CapsymCandidateFunc func, gpointer user_data);
