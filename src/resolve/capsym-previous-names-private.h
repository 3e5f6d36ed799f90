/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Bundling again never makes a name worse: the previous name stays wherever no better is found. */
#pragma once

#include "resolve/capsym-module-jobs-private.h"
#include "symbols/capsym-symbolizer-private.h"

/* To be called between capsym_module_jobs_resolve() and capsym_module_jobs_finish(). @previous
 * has the names that the capture came with. */
void capsym_keep_previous_names (CapsymModuleJobs *jobs, CapsymSymbolizer *previous);
