/* Static functions of one name in several source files. */
#pragma once

#include "symbols/capsym-module-private.h"

/* Where @module has several such functions, calls each `NAME (FILE)`. */
void capsym_module_tell_statics_apart (CapsymModule *module);
