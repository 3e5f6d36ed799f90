/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-entry.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_ANNOTATION_ROW (capsym_annotation_row_get_type ())

/**
 * CapsymAnnotationRow:
 *
 * A source line or an instruction of a #CapsymAnnotation. Its self weight is that of the samples
 * taken there, and its total adds what it calls, inlined or not. Among instructions, source lines
 * have no weights.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymAnnotationRow, capsym_annotation_row, CAPSYM, ANNOTATION_ROW, GObject)

/**
 * capsym_annotation_row_get_entry:
 * @self: a row
 *
 * Returns: (transfer none): the function, inlined or not, that it is in, with the row's file, line
 * and weights
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymEntry *capsym_annotation_row_get_entry (CapsymAnnotationRow *self);

/**
 * capsym_annotation_row_get_text:
 * @self: a row
 *
 * Returns: (nullable): the printable source line or instruction, if the capture has it
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_annotation_row_get_text (CapsymAnnotationRow *self);

/**
 * capsym_annotation_row_get_depth:
 * @self: a row
 *
 * Returns: how many inlined calls lie between the annotated function and the row
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint capsym_annotation_row_get_depth (CapsymAnnotationRow *self);

/**
 * capsym_annotation_row_get_address:
 * @self: a row
 *
 * Returns: an instruction's address as objdump shows it, or 0 for a source line
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_annotation_row_get_address (CapsymAnnotationRow *self);

/**
 * capsym_annotation_row_is_instruction:
 * @self: a row
 *
 * Returns: whether it is an instruction, not a source line
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_annotation_row_is_instruction (CapsymAnnotationRow *self);

G_END_DECLS
