/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Saves a recording whose file was deleted, renamed or replaced while it was being written. */
#pragma once

#include "base/capsym-private.h"

/* @fd is a finished capture that was published as @path, with @start_folder as the current folder.
 * Returns @path if that still leads to the capture. Otherwise it saves a copy, replacing no file,
 * and returns the copy's path. */
char *capsym_rescue_if_displaced (int fd, const char *path, const char *start_folder,
                                  GError **error);
