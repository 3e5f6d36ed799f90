/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* HotSpot's attach mechanism, which `jcmd` uses too. Error messages are clauses of a sentence. */
#pragma once

#include "runtimes/capsym-runtime-process-private.h"

/* Waits until the JVM listens, and has it start to if need be. The error is G_IO_ERROR_CANCELLED if
 * the process or the recording ends first. */
gboolean capsym_jvm_attach (CapsymRuntimeProcess *process, GError **error);

/* Returns what the JVM answers to @command, whose arguments may be NULL. Once the recording has
 * ended, it waits only briefly. */
char *capsym_jvm_ask (const CapsymRuntimeProcess *process, const char *command, const char *first,
                      const char *second, const char *third, GError **error);

/* Whether the JVM says that its `-XX` @flag is on. */
gboolean capsym_jvm_has_flag (const CapsymRuntimeProcess *process, const char *flag);

/* Creates @name in the JVM's /tmp, for its user. Returns a descriptor, or -1 with errno. */
int capsym_jvm_create_file (const CapsymRuntimeProcess *process, const char *name);
