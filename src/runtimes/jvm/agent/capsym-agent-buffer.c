/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/jvm/agent/capsym-agent-private.h"

#include <stdlib.h>
#include <string.h>

void
agent_put (AgentBuffer *self, const void *data, size_t size)
{
  if (self->has_failed || size == 0)
    return;
  if (size > self->room - self->size)
    {
      const size_t room = 2 * (self->size + size) + 256;
      char *larger = realloc (self->data, room);

      if ((self->has_failed = larger == NULL))
        return;
      self->data = larger;
      self->room = room;
    }
  memmove (self->data + self->size, data, size);
  self->size += size;
}

void
agent_put_u32 (AgentBuffer *self, uint32_t value)
{
  agent_put (self, &value, sizeof value);
}

void
agent_put_u64 (AgentBuffer *self, uint64_t value)
{
  agent_put (self, &value, sizeof value);
}

void
agent_put_string (AgentBuffer *self, const char *text)
{
  agent_put (self, text, strlen (text) + 1);
}

size_t
agent_begin_record (AgentBuffer *self, uint32_t type, uint64_t time)
{
  const size_t start = self->size;

  agent_put_u32 (self, type);
  agent_put_u32 (self, 0);
  agent_put_u64 (self, time);
  return start;
}

void
agent_end_record (AgentBuffer *self, size_t start)
{
  const uint32_t size = self->size - start;

  if (!self->has_failed)
    memmove (self->data + start + sizeof (uint32_t), &size, sizeof size);
}
