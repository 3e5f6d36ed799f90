/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Opens a source file with the rights of other users. Debug data and scripts name any path they
 * like, and root could read them all. */
#pragma once

#include "files/capsym-file-private.h"

/* Somebody who owns nothing and is in no group. */
#define CAPSYM_UNKNOWN_USER ((uid_t)-2)

/* Opens @path inside the folder @root. NULL without an error if that cannot be done. For root, it
 * is an error unless each uid_t of @users could open the same file. The message is a clause. */
CapsymFile *capsym_source_open (const char *root, const char *path, const GArray *users,
                                GError **error);
