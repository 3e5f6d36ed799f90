/* Bundling again never makes a name worse: an older one stays wherever nothing better was found. */
#pragma once

#include "resolve/capsym-module-jobs-private.h"

/* To be called between resolving and finishing. */
void capsym_keep_earlier_names (CapsymModuleJobs *jobs, CapsymSymbolizer *older);
