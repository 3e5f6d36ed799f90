/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* `--embed`: chooses the hottest functions of a bundling, and makes their excerpts. */
#pragma once

#include "capture/capsym-writer.h"
#include "resolve/capsym-module-jobs-private.h"

/* Returns the excerpts that the options ask for and the capture lacks, or NULL if they ask for
 * none. @jobs are finished. What cannot be embedded is a warning. */
GPtrArray *capsym_embed_collect (const CapsymModuleJobs *jobs, gboolean is_live);

/* @excerpts may be NULL. */
void capsym_embed_write (const GPtrArray *excerpts, CapsymWriter *writer, gint64 time);
