/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* ELF files that are mapped from inside an uncompressed archive, as Android's libraries are. */
#pragma once

#include "files/capsym-elf-private.h"

typedef struct
{
  CapsymFile *file;
  guint64 searched_to; /* offsets before this have been looked at */
  guint64 n_searched;
} CapsymArchive;

/* Opens the member whose code lies at @offset, or returns NULL. Offsets must rise. */
CapsymElf *capsym_archive_open_member (CapsymArchive *self, guint64 offset, guint64 *member_offset);
