/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Who owns what capsym creates. Under sudo that is the user who ran sudo. */
#pragma once

#include "base/capsym-private.h"

#include <sys/types.h>

/* These two change the owner as far as that is allowed. */
void capsym_give_to (int fd, uid_t uid, gid_t gid);
void capsym_give_to_sudo_user (int fd);

/* Makes @path and the folders above it that are missing, which alone change their owner. Returns
 * FALSE with errno. */
gboolean capsym_make_folders (const char *path);
