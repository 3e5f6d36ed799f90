/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Static functions of one name in several source files. */
#pragma once

#include "symbols/capsym-module-private.h"

/* Where @module has several such functions, calls each `NAME (FILE)`. */
void capsym_module_tell_statics_apart (CapsymModule *module);
