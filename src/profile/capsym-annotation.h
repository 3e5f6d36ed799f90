/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-annotation-row.h"
#include "profile/capsym-profile.h"

G_BEGIN_DECLS

/**
 * CapsymAnnotationView:
 * @CAPSYM_ANNOTATION_SOURCE: source lines, with inlined calls below the lines that make them
 * @CAPSYM_ANNOTATION_INSTRUCTIONS: instructions, each run of them below its source line
 *
 * What a #CapsymAnnotation lists.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_ANNOTATION_SOURCE,
  CAPSYM_ANNOTATION_INSTRUCTIONS,
} CapsymAnnotationView;

#define CAPSYM_TYPE_ANNOTATION (capsym_annotation_get_type ())

/**
 * CapsymAnnotation:
 *
 * The lines or instructions of one function in one build, with their weights. It never changes, and
 * may outlive the profile.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymAnnotation, capsym_annotation, CAPSYM, ANNOTATION, GObject)

/**
 * capsym_profile_annotate:
 * @self: a profile
 * @function: the name of a function, inlined or not, which may leave C++ parameters out or have `*`
 * and `?`
 * @view: what to list
 * @source_dirs: (nullable) (array zero-terminated=1) (element-type filename): folders with the
 * source files that the capture lacks
 * @cancellable: (nullable): stops the work
 * @error: set to %G_IO_ERROR_NOT_FOUND if no sampled function matches
 *
 * Reads all stacks, and the source and code that the capture has. It opens no binary, and no source
 * file outside @source_dirs. A function's copies and pieces, such as `.isra.0` and `.cold`, count
 * as that function.
 *
 * Returns: (transfer container) (element-type CapsymAnnotation): one for each function that
 * matches, greatest self weight first, or %NULL on error
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_profile_annotate (CapsymProfile *self, const char *function,
                                    CapsymAnnotationView view, const char *const *source_dirs,
                                    GCancellable *cancellable, GError **error);

/**
 * capsym_annotation_get_entry:
 * @self: an annotation
 *
 * Returns: (transfer none): the function and its weights; its self weight includes what was inlined
 * into it
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymEntry *capsym_annotation_get_entry (CapsymAnnotation *self);

/**
 * capsym_annotation_get_profile_total:
 * @self: an annotation
 *
 * Returns: the weight of all stacks that the profile's filter takes
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_annotation_get_profile_total (CapsymAnnotation *self);

/**
 * capsym_annotation_list_rows:
 * @self: an annotation
 *
 * Where the capture lacks the text or the code, only sampled lines or addresses have rows.
 *
 * Returns: (transfer container) (element-type CapsymAnnotationRow): the rows, in the order to show
 * them
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_annotation_list_rows (CapsymAnnotation *self);

/**
 * capsym_annotation_dup_warnings:
 * @self: an annotation
 *
 * Says what is missing or damaged, and which text may not be the one that ran.
 *
 * Returns: (transfer full) (array zero-terminated=1): lines for the user
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char **capsym_annotation_dup_warnings (CapsymAnnotation *self);

G_END_DECLS
