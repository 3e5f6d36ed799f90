/* What a resolver is asked to do. */
#pragma once

#include "base/capsym-progress-private.h"
#include "files/capsym-symbol-options-private.h"
#include "symbols/capsym-module-private.h"

/* The module comes with one place for each sampled offset, sorted. A resolver gives each place what
 * function and line it can, and says in the module where names came from and why any are missing.
 * Places that it leaves without a function get a placeholder. Modules are resolved in parallel. */
typedef struct
{
  CapsymModule *module;
  const CapsymSymbolOptions *options;
  CapsymProgress *progress;
} CapsymResolveRequest;
