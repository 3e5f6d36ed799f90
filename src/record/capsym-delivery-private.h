/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The last step of a recording. It is written plain, so that a recorder that is killed leaves a
 * capture, and is compressed or sent to standard output only now. */
#pragma once

#include "capture/capsym-output-private.h"

/* Ends the live @output, which was made for @path. Sets @saved_path to where the capture is, or to
 * NULL; a capture that could not be compressed is still saved. */
gboolean capsym_deliver_recording (CapsymOutput *output, const char *path, const char *start_folder,
                                   char **saved_path, GError **error);
