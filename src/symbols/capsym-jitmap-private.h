/* The names in a capture's jitmap frames, which hold for all pids. */
#pragma once

#include "capture/capsym-capture-private.h"

/* Returns a table from guint64 addresses to names that are borrowed from @capture. */
GHashTable *capsym_jitmap_read (const CapsymCapture *capture);
