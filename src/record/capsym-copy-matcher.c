/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-copy-matcher-private.h"

/* A processor's latest copy. */
typedef struct
{
  gint32 tid; /* 0 once it has been used */
  gsize registers_size;
  GByteArray *bytes; /* the registers, and then the stack */
} Copy;

struct _CapsymCopyMatcher
{
  GArray *by_cpu;
};

static void
clear_copy (gpointer copy)
{
  g_clear_pointer (&((Copy *)copy)->bytes, g_byte_array_unref);
}

CapsymCopyMatcher *
capsym_copy_matcher_new (void)
{
  CapsymCopyMatcher *self = g_new (CapsymCopyMatcher, 1);

  self->by_cpu = g_array_new (FALSE, TRUE, sizeof (Copy));
  g_array_set_clear_func (self->by_cpu, clear_copy);
  return self;
}

void
capsym_copy_matcher_free (CapsymCopyMatcher *self)
{
  g_array_unref (self->by_cpu);
  g_free (self);
}

static Copy *
get_copy (CapsymCopyMatcher *self, guint cpu)
{
  if (cpu >= self->by_cpu->len)
    g_array_set_size (self->by_cpu, cpu + 1);

  Copy *copy = &g_array_index (self->by_cpu, Copy, cpu);
  if (copy->bytes == NULL)
    copy->bytes = g_byte_array_new ();
  return copy;
}

void
capsym_copy_matcher_add_copy (CapsymCopyMatcher *self, const CapsymPerfRecord *record)
{
  const CapsymPerfSample *sample = &record->sample;
  Copy *copy = get_copy (self, record->cpu);

  copy->tid = record->tid;
  copy->registers_size = sample->regs.left;
  g_byte_array_set_size (copy->bytes, 0);
  g_byte_array_append (copy->bytes, sample->regs.at, sample->regs.left);
  g_byte_array_append (copy->bytes, sample->stack.at, sample->stack.left);
}

gboolean
capsym_copy_matcher_complete (CapsymCopyMatcher *self, CapsymPerfRecord *record)
{
  CapsymPerfSample *sample = &record->sample;
  Copy *copy = get_copy (self, record->cpu);
  const gsize stack_size = copy->bytes->len - copy->registers_size;

  if (copy->tid != record->tid || copy->registers_size != sample->regs.left
      || sample->stack.left == 0 || stack_size < sample->stack.left)
    return FALSE;

  const guint8 *stack = copy->bytes->data + copy->registers_size;
  if (memcmp (copy->bytes->data, sample->regs.at, sample->regs.left) != 0
      || memcmp (stack, sample->stack.at, sample->stack.left) != 0)
    return FALSE;

  copy->tid = 0;
  sample->stack = capsym_cursor (stack, stack_size, FALSE);
  return TRUE;
}
