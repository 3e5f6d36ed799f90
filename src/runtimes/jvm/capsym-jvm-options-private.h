/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The options that a JVM is given, and those that it was started with. */
#pragma once

#include "runtimes/capsym-launch-private.h"
#include "runtimes/capsym-runtime-process-private.h"

void capsym_jvm_prepare_launch (CapsymLaunch *launch);

/* Whether the last `-XX:+@flag` or `-XX:-@flag` that can be seen from outside has the plus. */
gboolean capsym_jvm_was_given (const CapsymRuntimeProcess *process, const char *flag);
