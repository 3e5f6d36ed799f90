/* The files of a running recording, for its unwinder. */
#pragma once

#include "record/capsym-session-private.h"
#include "unwind/capsym-unwinder-private.h"

/* Borrows @store, which must be keeping files. */
CapsymUnwindFiles capsym_live_unwind_get_files (const CapsymSession *session);
