/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Handing a file to a worker process. */
#pragma once

#include "base/worker/capsym-worker-private.h"
#include "files/capsym-elf-private.h"

/* Returns the floating value that stands for @file, which may be NULL, in @message. The worker can
 * only read it. */
GVariant *capsym_message_add_file (CapsymMessage *message, const CapsymFile *file);

/* Allows @call the time for parsing @file, which may be NULL. */
void capsym_call_allow_for (CapsymCall *call, const CapsymFile *file);

/* Both of those, for the request of @call. */
GVariant *capsym_call_add_elf (CapsymCall *call, const CapsymElf *elf);

/* The file that the child @index of the message's value stands for, or NULL. */
gboolean capsym_message_has_file (const CapsymMessage *message, gsize index);
CapsymFile *capsym_message_steal_file (CapsymMessage *message, gsize index);
CapsymElf *capsym_message_steal_elf (CapsymMessage *message, gsize index);
