/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The addresses at which a pid had several files mapped in turn. */
#pragma once

#include "capture/capsym-capture-private.h"

typedef GArray CapsymSharedAddresses;

CapsymSharedAddresses *capsym_shared_addresses_new (const CapsymCapture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSharedAddresses, g_array_unref)

gboolean capsym_shared_addresses_contain (const CapsymSharedAddresses *self, gint32 pid,
                                          guint64 address);
