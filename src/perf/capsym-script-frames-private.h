/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Puts an interpreter's stack frames into a native stack, where its loop stood. */
#pragma once

#include "runtimes/capsym-interpreter-private.h"
#include "unwind/capsym-walk-private.h"

/* Returns the addresses of both, leaf first and with context markers, or NULL if @frames, an array
 * of CapsymScriptFrame, do not belong to @walk. */
GArray *capsym_script_frames_insert (const GArray *frames, const CapsymWalk *walk,
                                     const CapsymProcess *process, gboolean is_cut);
