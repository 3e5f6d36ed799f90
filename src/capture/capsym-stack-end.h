/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-version.h"

#include <glib.h>

G_BEGIN_DECLS

/**
 * CapsymStackEnd:
 * @CAPSYM_STACK_END_UNKNOWN: the capture does not say, as in those of Sysprof and capsym 0.1
 * @CAPSYM_STACK_END_WHOLE: the stack reaches its thread's entry
 * @CAPSYM_STACK_END_JOINED: it reaches the entry, but its outer stack frames were inferred from
 *   another stack of the thread
 * @CAPSYM_STACK_END_CUT: its outer stack frames are missing
 *
 * Whether a sample's stack has all of its callers.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_STACK_END_UNKNOWN,
  CAPSYM_STACK_END_WHOLE,
  CAPSYM_STACK_END_JOINED,
  CAPSYM_STACK_END_CUT,
} CapsymStackEnd;

G_END_DECLS
