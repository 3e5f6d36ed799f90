/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-python-trampolines-private.h"

#include <sys/uio.h>

/* Python fills this much with copies before it makes it executable. Neighbours become one map. */
#define ARENA_SIZE 65536
#define MAX_STRIDE 1024

#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
#define CODE "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"
enum
{
  AT_SUB = 0,
  AT_CALL = 4,
  AT_ADD = 6,
  AT_RET = 10
};

/* DWARF's numbers. */
#define RSP 7
#define RIP 16

gboolean
capsym_python_trampolines_find (CapsymPythonTrampolines *self, const CapsymMap *map)
{
  char bytes[MAX_STRIDE + sizeof ENDBR64 CODE];
  const struct iovec local = { bytes, sizeof bytes };
  const struct iovec remote = { GSIZE_TO_POINTER (map->start), sizeof bytes };

  if ((map->end - map->start) % ARENA_SIZE != 0
      || process_vm_readv (map->pid, &local, 1, &remote, 1, 0) != sizeof bytes)
    return FALSE;

  self->prefix_size = memcmp (bytes, ENDBR64, strlen (ENDBR64)) == 0 ? strlen (ENDBR64) : 0;
  if (memcmp (bytes + self->prefix_size, CODE, strlen (CODE)) != 0)
    return FALSE;

  const gsize size = self->prefix_size + strlen (CODE);
  const char *second = memmem (bytes + size, sizeof bytes - size, bytes, size);
  self->stride = second != NULL ? second - bytes : 0;
  return second != NULL;
}

#define RULES(size, is_after_call)                                                                 \
  {                                                                                                \
    CAPSYM_RULES_CALL, is_after_call, .is_frameless = TRUE, .return_register = RIP,                \
                                      .cfa_register = RSP, .cfa_offset = (size), .n_saved = 1,     \
                                      .saved                                                       \
                                      = { { RIP, -8 } }                                            \
  }

const CapsymUnwindRules *
capsym_python_trampolines_get_rules (const CapsymPythonTrampolines *self, guint64 offset,
                                     gboolean is_return)
{
  static const CapsymUnwindRules outside = RULES (8, FALSE), inside = RULES (16, TRUE);
  const guint position = offset % ARENA_SIZE % self->stride;
  const guint at = position == 0 ? AT_SUB : position - self->prefix_size;

  if (at == AT_ADD || (at == AT_CALL && !is_return))
    return &inside;
  return (at == AT_SUB || at == AT_RET) && !is_return ? &outside : NULL;
}
