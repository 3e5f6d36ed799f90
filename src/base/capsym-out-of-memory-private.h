/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GLib aborts when it gets no memory. A program can end plainly instead; a library must leave that
 * to its host. */
#pragma once

#include "base/capsym-private.h"

/* From now on, that writes @message, which must stay valid, to standard error and exits. */
void capsym_exit_when_out_of_memory (const char *message, int exit_code);
