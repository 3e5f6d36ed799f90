/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files embedded in a capture, as an index of their chunks. */
#pragma once

#include "capture/capsym-frame-private.h"

typedef struct _CapsymEmbedded CapsymEmbedded;

CapsymEmbedded *capsym_embedded_new (void);
void capsym_embedded_free (CapsymEmbedded *self);
void capsym_embedded_add_chunk (CapsymEmbedded *self, const CapsymFrame *frame);

/* These two take the first whole copy of @path, or else of @path with `.gz`. */
gboolean capsym_embedded_contains (const CapsymEmbedded *self, const char *path);
GBytes *capsym_embedded_read (const CapsymEmbedded *self, int fd, const char *path, GError **error);

/* How many whole files have a name that starts with @prefix. */
guint capsym_embedded_count (const CapsymEmbedded *self, const char *prefix);
