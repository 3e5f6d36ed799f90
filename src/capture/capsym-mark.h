/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-version.h"

#include <gio/gio.h>

G_BEGIN_DECLS

#define CAPSYM_TYPE_MARK (capsym_mark_get_type ())

/**
 * CapsymMark:
 *
 * A span of time that a program or a source gave a name, such as the drawing of one frame. It
 * never changes. Its strings are UTF-8 without control characters.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymMark, capsym_mark, CAPSYM, MARK, GObject)

/**
 * capsym_mark_get_time:
 * @self: a mark
 *
 * Returns: when it began, on the capture's clock
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_mark_get_time (CapsymMark *self);

/**
 * capsym_mark_get_duration:
 * @self: a mark
 *
 * Returns: its length in nanoseconds
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_mark_get_duration (CapsymMark *self);

/**
 * capsym_mark_get_pid:
 * @self: a mark
 *
 * Returns: its process, or -1
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint32 capsym_mark_get_pid (CapsymMark *self);

/**
 * capsym_mark_get_group:
 * @self: a mark
 *
 * Returns: its group, such as `GTK`
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_mark_get_group (CapsymMark *self);

/**
 * capsym_mark_get_name:
 * @self: a mark
 *
 * Returns: its name
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_mark_get_name (CapsymMark *self);

/**
 * capsym_mark_get_message:
 * @self: a mark
 *
 * Returns: its text, which may be empty
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_mark_get_message (CapsymMark *self);

G_END_DECLS
