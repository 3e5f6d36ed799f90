/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* For the library's own sources, which a binding can take through their steps in any order. */
#pragma once

#include "record/capsym-source.h"

/* Fails if @writer, which is the source's, is NULL. */
gboolean capsym_source_check_writer (CapsymSource *self, const CapsymWriter *writer,
                                     GError **error);

/* The same for a step that has no GError: it emits CapsymSource::failed. */
gboolean capsym_source_require_writer (CapsymSource *self, const CapsymWriter *writer);
