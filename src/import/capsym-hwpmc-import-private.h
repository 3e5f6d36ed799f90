/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From a log of FreeBSD's hwpmc(4) to a capture's frames. */
#pragma once

#include "import/capsym-hwpmc-log-private.h"
#include "import/capsym-perf-import-private.h"

/* As capsym_perf_import(). */
CapsymWriter *capsym_hwpmc_import (const CapsymImportRequest *import, int fd, const char *name,
                                   GError **error);
