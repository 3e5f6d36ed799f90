/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-process-info.h"
#include "symbols/capsym-symbolizer-private.h"

/* An array of CapsymProcessInfo. */
GPtrArray *capsym_process_info_list (CapsymSymbolizer *symbolizer);
