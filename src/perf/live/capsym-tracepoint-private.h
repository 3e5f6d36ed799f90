/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "base/capsym-private.h"

/* Finds the number of the kernel's tracepoint `system:name`. The error is
 * G_IO_ERROR_INVALID_ARGUMENT if there is no such tracepoint. */
gboolean capsym_tracepoint_find (const char *system, const char *name, guint64 *id, GError **error);
