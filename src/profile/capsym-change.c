/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-change-private.h"

#include <math.h>

struct _CapsymChange
{
  GObject parent_instance;
  CapsymEntry *entry;
  CapsymEstimate estimate;
};

G_DEFINE_FINAL_TYPE (CapsymChange, capsym_change, G_TYPE_OBJECT)

static void
capsym_change_init (CapsymChange *self)
{
}

static void
capsym_change_finalize (GObject *object)
{
  g_clear_object (&CAPSYM_CHANGE (object)->entry);
  G_OBJECT_CLASS (capsym_change_parent_class)->finalize (object);
}

static void
capsym_change_class_init (CapsymChangeClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_change_finalize;
}

CapsymChange *
capsym_change_new (CapsymEntry *entry, const CapsymEstimate *estimate)
{
  CapsymChange *self = g_object_new (CAPSYM_TYPE_CHANGE, NULL);

  self->entry = g_object_ref (entry);
  self->estimate = *estimate;
  return self;
}

CapsymEntry *
capsym_change_get_entry (CapsymChange *self)
{
  g_return_val_if_fail (CAPSYM_IS_CHANGE (self), NULL);
  return self->entry;
}

double
capsym_change_get_cost (CapsymChange *self, CapsymSide side)
{
  g_return_val_if_fail (CAPSYM_IS_CHANGE (self) && side < CAPSYM_N_SIDES, 0);
  return self->estimate.means[side];
}

double
capsym_change_get_difference (CapsymChange *self)
{
  g_return_val_if_fail (CAPSYM_IS_CHANGE (self), 0);
  return self->estimate.means[CAPSYM_SIDE_NEW] - self->estimate.means[CAPSYM_SIDE_OLD];
}

double
capsym_change_get_margin (CapsymChange *self)
{
  g_return_val_if_fail (CAPSYM_IS_CHANGE (self), 0);
  return self->estimate.margin;
}

gboolean
capsym_change_is_significant (CapsymChange *self)
{
  g_return_val_if_fail (CAPSYM_IS_CHANGE (self), FALSE);
  return fabs (capsym_change_get_difference (self)) > self->estimate.margin;
}
