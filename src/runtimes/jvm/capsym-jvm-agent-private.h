/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads the agent of agent/ into a JVM that listens. */
#pragma once

#include "runtimes/capsym-runtime-process-private.h"

/* Returns the jitdump that the agent writes, which has no name; or NULL with a clause of a
 * sentence. */
CapsymFile *capsym_jvm_agent_start (CapsymRuntimeProcess *process, GError **error);

/* The agent stops at the JVM's next compilation. It does so too if this process ends. */
void capsym_jvm_agent_stop (const CapsymFile *jitdump);
