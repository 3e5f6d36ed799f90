#include "unwind/capsym-live-stack-private.h"

#include <sys/uio.h>

#define MAX_READ_SIZE (512 * 1024)

GBytes *
capsym_live_stack_extend (gint32 tid, guint64 address, CapsymCursor copy)
{
  g_autofree guint8 *bytes = g_malloc (copy.left + MAX_READ_SIZE);
  const struct iovec local = { bytes + copy.left, MAX_READ_SIZE };
  const struct iovec remote = { GSIZE_TO_POINTER (address + copy.left), MAX_READ_SIZE };

  /* The read stops at the first page that is not mapped, which is the end of the stack. */
  const gssize size = process_vm_readv (tid, &local, 1, &remote, 1, 0);
  if (size <= 0)
    return NULL;

  memcpy (bytes, copy.at, copy.left);
  return g_bytes_new_take (g_steal_pointer (&bytes), copy.left + size);
}
