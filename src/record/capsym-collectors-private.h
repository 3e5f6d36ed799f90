/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The reading side of libsysprof-capture's collector, which GTK 4 and GLib write their marks to.
 * Each thread that writes marks asks over a socket for a ring of shared memory. */
#pragma once

#include "capture/capsym-writer.h"

#define CAPSYM_CONTROL_VARIABLE "SYSPROF_CONTROL_FD"

typedef struct _CapsymCollectors CapsymCollectors;

/* Borrows @writer, and answers in this thread's default main context. Sets @command_fd to the
 * command's end of the socket. Returns NULL with errno. */
CapsymCollectors *capsym_collectors_new (CapsymWriter *writer, int *command_fd);
void capsym_collectors_free (CapsymCollectors *self);

/* Closes the socket, so that a thread that asks for a ring later fails instead of blocking. */
void capsym_collectors_stop_listening (CapsymCollectors *self);

void capsym_collectors_drain (CapsymCollectors *self);
