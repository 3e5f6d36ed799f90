/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-annotator-private.h"

G_DEFINE_FINAL_TYPE (CapsymAnnotationRow, capsym_annotation_row, G_TYPE_OBJECT)

static void
capsym_annotation_row_init (CapsymAnnotationRow *self)
{
}

static void
capsym_annotation_row_finalize (GObject *object)
{
  CapsymAnnotationRow *self = CAPSYM_ANNOTATION_ROW (object);

  g_clear_object (&self->entry);
  g_free (self->text);
  G_OBJECT_CLASS (capsym_annotation_row_parent_class)->finalize (object);
}

static void
capsym_annotation_row_class_init (CapsymAnnotationRowClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_annotation_row_finalize;
}

CapsymEntry *
capsym_annotation_row_get_entry (CapsymAnnotationRow *self)
{
  g_return_val_if_fail (CAPSYM_IS_ANNOTATION_ROW (self), NULL);
  return self->entry;
}

const char *
capsym_annotation_row_get_text (CapsymAnnotationRow *self)
{
  g_return_val_if_fail (CAPSYM_IS_ANNOTATION_ROW (self), NULL);
  return self->text;
}

guint
capsym_annotation_row_get_depth (CapsymAnnotationRow *self)
{
  g_return_val_if_fail (CAPSYM_IS_ANNOTATION_ROW (self), 0);
  return self->depth;
}

guint64
capsym_annotation_row_get_address (CapsymAnnotationRow *self)
{
  g_return_val_if_fail (CAPSYM_IS_ANNOTATION_ROW (self), 0);
  return self->address;
}

gboolean
capsym_annotation_row_is_instruction (CapsymAnnotationRow *self)
{
  g_return_val_if_fail (CAPSYM_IS_ANNOTATION_ROW (self), FALSE);
  return self->is_instruction;
}
