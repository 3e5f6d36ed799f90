/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The JVMTI agent, which runs inside the JVM. It uses only what every C library has had for long,
 * so that it loads in any container. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes of a jitdump. Running out of memory sets `has_failed` for good. */
typedef struct
{
  char *data;
  size_t size;
  size_t room;
  bool has_failed;
} AgentBuffer;

void agent_put (AgentBuffer *self, const void *data, size_t size);
void agent_put_u32 (AgentBuffer *self, uint32_t value);
void agent_put_u64 (AgentBuffer *self, uint64_t value);
void agent_put_string (AgentBuffer *self, const char *text);

/* Returns where the record starts, for agent_end_record(). */
size_t agent_begin_record (AgentBuffer *self, uint32_t type, uint64_t time);
void agent_end_record (AgentBuffer *self, size_t start);

/* Puts `package.Class.method` and a NUL; or only the NUL, if the method has been unloaded. */
void agent_put_method_name (AgentBuffer *self, jvmtiEnv *jvmti, jmethodID method);

/* Puts an `inlines` record for the code at @address, from the @compile_info of its event. Unless
 * @is_exact, the JVM has described only the return addresses of calls. */
void agent_put_inlines (AgentBuffer *self, jvmtiEnv *jvmti, const void *address,
                        const void *compile_info, bool is_exact);
