/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-slice-meter-private.h"

#include "profile/capsym-entry-private.h"
#include "profile/capsym-profile-private.h"

struct _CapsymSlice
{
  GObject parent_instance;
  gint64 from_ns;
  gint64 to_ns;
  guint64 weight;
  CapsymRemark remark;
  CapsymEntry *heaviest;
  CapsymEntry *unusual;
};

G_DEFINE_FINAL_TYPE (CapsymSlice, capsym_slice, G_TYPE_OBJECT)

static void
capsym_slice_init (CapsymSlice *self)
{
}

static void
capsym_slice_finalize (GObject *object)
{
  CapsymSlice *self = CAPSYM_SLICE (object);

  g_clear_object (&self->heaviest);
  g_clear_object (&self->unusual);
  G_OBJECT_CLASS (capsym_slice_parent_class)->finalize (object);
}

static void
capsym_slice_class_init (CapsymSliceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_slice_finalize;
}

gint64
capsym_slice_get_from (CapsymSlice *self)
{
  g_return_val_if_fail (CAPSYM_IS_SLICE (self), 0);
  return self->from_ns;
}

gint64
capsym_slice_get_to (CapsymSlice *self)
{
  g_return_val_if_fail (CAPSYM_IS_SLICE (self), 0);
  return self->to_ns;
}

guint64
capsym_slice_get_weight (CapsymSlice *self)
{
  g_return_val_if_fail (CAPSYM_IS_SLICE (self), 0);
  return self->weight;
}

CapsymRemark
capsym_slice_get_remark (CapsymSlice *self)
{
  g_return_val_if_fail (CAPSYM_IS_SLICE (self), CAPSYM_REMARK_NONE);
  return self->remark;
}

CapsymEntry *
capsym_slice_get_heaviest (CapsymSlice *self)
{
  g_return_val_if_fail (CAPSYM_IS_SLICE (self), NULL);
  return self->heaviest;
}

CapsymEntry *
capsym_slice_get_unusual (CapsymSlice *self)
{
  g_return_val_if_fail (CAPSYM_IS_SLICE (self), NULL);
  return self->unusual;
}

static CapsymEntry *
new_entry (const CapsymStacks *stacks, const CapsymGroupWeight *weight)
{
  if (weight->total_weight == 0)
    return NULL;

  const CapsymProfileFunction *function = capsym_stacks_get_function (stacks, weight->group);

  return capsym_entry_new (function->name, function->module, weight->self_weight,
                           weight->total_weight);
}

static CapsymSlice *
new_slice (const CapsymStacks *stacks, const CapsymSliceFacts *facts, gint64 begin_time)
{
  CapsymSlice *self = g_object_new (CAPSYM_TYPE_SLICE, NULL);

  self->from_ns = capsym_time_between (begin_time, facts->from);
  self->to_ns = capsym_time_between (begin_time, facts->to);
  self->weight = facts->weight;
  self->remark = facts->remark;
  self->heaviest = new_entry (stacks, &facts->heaviest);
  self->unusual = facts->remark == CAPSYM_REMARK_BUSIER || facts->remark == CAPSYM_REMARK_DIFFERENT
                      ? new_entry (stacks, &facts->unusual)
                      : NULL;
  return self;
}

GPtrArray *
capsym_profile_list_slices (CapsymProfile *self, gint64 length_ns, GCancellable *cancellable,
                            GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && length_ns >= 0, NULL);

  const CapsymCapture *capture = self->symbolizer->capture;
  g_autoptr (CapsymStacks) stacks = capsym_profile_read_stacks (
      self, CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_PROCESS | CAPSYM_DETAIL_SAMPLES, cancellable,
      error);
  g_autoptr (GArray) slices
      = stacks != NULL ? capsym_slices_cut (stacks, capture, self->filter, length_ns, error) : NULL;

  if (slices == NULL)
    return NULL;

  GPtrArray *list = g_ptr_array_new_full (slices->len, g_object_unref);

  for (guint i = 0; i < slices->len; i++)
    g_ptr_array_add (list, new_slice (stacks, &g_array_index (slices, CapsymSliceFacts, i),
                                      capture->begin_time));
  return list;
}
