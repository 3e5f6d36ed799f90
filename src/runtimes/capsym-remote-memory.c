/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/capsym-remote-memory-private.h"

#include <sys/uio.h>

#define BLOCK_SIZE 1024
#define SLOT_BITS 9
#define N_SLOTS (1 << SLOT_BITS)

/* The two numbers are those of the readings in which it was last loaded and used. */
typedef struct
{
  guint64 address;
  guint64 loaded_in;
  guint64 used_in;
} Slot;

struct _CapsymRemoteMemory
{
  gint32 pid;
  guint64 reading;
  gboolean was_refused;
  guint n_used;
  guint16 used[N_SLOTS];
  Slot slots[N_SLOTS];
  struct iovec local[N_SLOTS];
  struct iovec remote[N_SLOTS];
  guint8 blocks[N_SLOTS][BLOCK_SIZE];
};

CapsymRemoteMemory *
capsym_remote_memory_new (void)
{
  return g_new0 (CapsymRemoteMemory, 1);
}

void
capsym_remote_memory_free (CapsymRemoteMemory *self)
{
  g_free (self);
}

gboolean
capsym_read_process (gint32 pid, guint64 address, gpointer buffer, gsize size)
{
  errno = 0;
  return process_vm_readv (pid, &(struct iovec){ buffer, size }, 1,
                           &(struct iovec){ GSIZE_TO_POINTER (address), size }, 1, 0)
         == (gssize)size;
}

void
capsym_remote_memory_begin (CapsymRemoteMemory *self, gint32 pid)
{
  const guint count = pid == self->pid ? self->n_used : 0;

  self->pid = pid;
  self->reading++;
  self->n_used = 0;
  self->was_refused = FALSE;
  for (guint i = 0; i < count; i++)
    {
      self->local[i] = (struct iovec){ self->blocks[self->used[i]], BLOCK_SIZE };
      self->remote[i]
          = (struct iovec){ GSIZE_TO_POINTER (self->slots[self->used[i]].address), BLOCK_SIZE };
    }

  /* It stops at the first block that is no longer mapped. */
  const gssize size
      = count > 0 ? process_vm_readv (pid, self->local, count, self->remote, count, 0) : 0;

  for (gssize i = 0; i < size / BLOCK_SIZE; i++)
    self->slots[self->used[i]].loaded_in = self->reading;
}

static gboolean
fetch (CapsymRemoteMemory *self, guint64 address, gpointer buffer, gsize size)
{
  if (capsym_read_process (self->pid, address, buffer, size))
    return TRUE;
  self->was_refused |= errno == EPERM;
  return FALSE;
}

static const guint8 *
get_block (CapsymRemoteMemory *self, guint64 address)
{
  const guint index
      = address / BLOCK_SIZE * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
  Slot *slot = &self->slots[index];

  if (slot->address != address || slot->loaded_in != self->reading)
    {
      if (!fetch (self, address, self->blocks[index], BLOCK_SIZE))
        return NULL;
      slot->address = address;
      slot->loaded_in = self->reading;
    }
  if (slot->used_in != self->reading)
    self->used[self->n_used++] = index;
  slot->used_in = self->reading;
  return self->blocks[index];
}

gboolean
capsym_remote_memory_read (CapsymRemoteMemory *self, guint64 address, gpointer buffer, gsize size)
{
  if (size > BLOCK_SIZE)
    return fetch (self, address, buffer, size);

  while (size > 0)
    {
      const gsize offset = address % BLOCK_SIZE, part = MIN (size, BLOCK_SIZE - offset);
      const guint8 *block = get_block (self, address - offset);

      if (block == NULL)
        return FALSE;
      buffer = mempcpy (buffer, block + offset, part);
      address += part;
      size -= part;
    }
  return TRUE;
}

guint64
capsym_remote_memory_read_u64 (CapsymRemoteMemory *self, guint64 address)
{
  guint64 value;
  return capsym_remote_memory_read (self, address, &value, sizeof value) ? value : 0;
}

gboolean
capsym_remote_memory_was_refused (const CapsymRemoteMemory *self)
{
  return self->was_refused;
}
