/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GLib aborts when it gets no memory. A program can end plainly instead; a library must leave that
 * to its host. */
#pragma once

#include "base/capsym-private.h"

/* From now on, that writes @message to standard error and exits. A thread that cannot be
 * created gives @thread_message, since that has other causes too. Both must stay valid. */
void capsym_exit_when_out_of_memory (const char *message, const char *thread_message,
                                     int exit_code);
