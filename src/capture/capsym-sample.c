/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-sample-private.h"

G_DEFINE_BOXED_TYPE (CapsymSample, capsym_sample, capsym_sample_copy, capsym_sample_free)

CapsymSample *
capsym_sample_copy (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  const gsize stack_size = self->n_addresses * sizeof *self->addresses;
  CapsymSample *copy = g_malloc (sizeof *copy + stack_size);

  *copy = *self;
  copy->addresses = memcpy (copy + 1, self->addresses, stack_size);
  g_object_ref (copy->event);
  return copy;
}

void
capsym_sample_free (CapsymSample *self)
{
  g_return_if_fail (self != NULL);

  g_object_unref (self->event);
  g_free (self);
}

gint64
capsym_sample_get_time (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->time;
}

guint64
capsym_sample_get_data_address (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->data_address;
}

guint64
capsym_sample_get_duration (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->duration_ns;
}

gint32
capsym_sample_get_pid (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->pid;
}

gint32
capsym_sample_get_tid (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->tid;
}

gint32
capsym_sample_get_cpu (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, -1);
  return self->cpu;
}

CapsymEvent *
capsym_sample_get_event (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return self->event;
}

guint64
capsym_sample_get_weight (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->weight;
}

const guint64 *
capsym_sample_get_addresses (const CapsymSample *self, guint *n_addresses)
{
  g_return_val_if_fail (self != NULL && n_addresses != NULL, NULL);

  *n_addresses = self->n_addresses;
  return self->addresses;
}

CapsymStackEnd
capsym_sample_get_stack_end (const CapsymSample *self)
{
  g_return_val_if_fail (self != NULL, CAPSYM_STACK_END_UNKNOWN);
  return self->stack_end;
}
