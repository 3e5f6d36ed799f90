/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads a `str` of a Python process. */
#pragma once

#include "runtimes/capsym-remote-memory-private.h"
#include "runtimes/python/capsym-python-layout-private.h"

/* Sets @text to it in UTF-8. FALSE if there is no string at @address, or a very long one. */
gboolean capsym_python_read_string (const CapsymPythonLayout *layout, CapsymRemoteMemory *memory,
                                    guint64 address, GString *text);
