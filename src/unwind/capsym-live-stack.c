/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-live-stack-private.h"

#include <sys/uio.h>

/* For the callers, however large the stack frame before them is. rustc has one of over 500 KiB. */
#define OUTER_READ_SIZE (512 * 1024)
#define MAX_READ_SIZE (4 * 1024 * 1024)

GBytes *
capsym_live_stack_extend (gint32 tid, guint64 address, CapsymCursor copy, guint64 missed_slot)
{
  /* A slot that is further away is on another stack, or no slot at all. */
  const guint64 gap = missed_slot - (address + copy.left);
  const gsize wanted = OUTER_READ_SIZE + (gap <= MAX_READ_SIZE - OUTER_READ_SIZE ? gap : 0);
  g_autofree guint8 *bytes = g_malloc (copy.left + wanted);
  const struct iovec local = { bytes + copy.left, wanted };
  const struct iovec remote = { GSIZE_TO_POINTER (address + copy.left), wanted };

  /* The read stops at the first page that is not mapped, which is the end of the stack. */
  const gssize size = process_vm_readv (tid, &local, 1, &remote, 1, 0);
  if (size <= 0)
    return NULL;

  memcpy (bytes, copy.at, copy.left);
  return g_bytes_new_take (g_steal_pointer (&bytes), copy.left + size);
}
