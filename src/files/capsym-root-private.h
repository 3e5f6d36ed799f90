/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Paths inside a sysroot or a container. `..` and symbolic links never lead out of it. */
#pragma once

#include "files/capsym-file-private.h"

/* Returns an O_PATH descriptor for the folder @path of this machine, or -1 with errno. */
int capsym_root_open (const char *path);

/* The same for what process @pid sees as `/`. It keeps that mount busy, so close it soon. */
int capsym_root_open_for_pid (gint32 pid);

/* Returns an O_PATH descriptor for @path inside @root_fd, or -1 with errno. */
int capsym_root_locate (int root_fd, const char *path);

/* As capsym_file_open(), inside @root_fd. */
CapsymFile *capsym_root_open_file (int root_fd, const char *path, GError **error);

/* The same, inside the folder @root. The file's path includes @root. */
CapsymFile *capsym_file_open_in (const char *root, const char *path, GError **error);
