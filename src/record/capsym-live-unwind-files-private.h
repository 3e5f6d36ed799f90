/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files of a running recording, for its unwinder. */
#pragma once

#include "record/capsym-session-private.h"
#include "unwind/capsym-unwinder-private.h"

/* Borrows @store, which must be keeping files. */
CapsymUnwindFiles capsym_live_unwind_get_files (const CapsymSession *session);

/* A CapsymIsReleasedFunc for those files. */
gboolean capsym_live_unwind_is_released (gconstpointer identity, gpointer user_data);
