/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Passes a command's output on to standard error, and keeps its end. */
#pragma once

#include "app/capsym-app-private.h"

#define CAPSYM_TYPE_OUTPUT_TAIL (capsym_output_tail_get_type ())
G_DECLARE_FINAL_TYPE (CapsymOutputTail, capsym_output_tail, CAPSYM, OUTPUT_TAIL, GObject)

CapsymOutputTail *capsym_output_tail_new (CapsymSpawn *spawn, GError **error);

/* Its last lines so far, as UTF-8 without control characters. */
char *capsym_output_tail_dup_text (CapsymOutputTail *self);
