/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A clause says why a file is of no use, such as “it is cut short”. It may be stored in a capture,
 * so it is made in English, with N_(), and translated where it is shown. */
#pragma once

#include "base/capsym-private.h"

const char *capsym_clause_for_errno (int errno_value);

/* Translates each part between colons. A part may have one name in quotation marks. */
char *capsym_clause_dup_translated (const char *clause);
