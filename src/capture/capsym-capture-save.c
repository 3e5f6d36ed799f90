/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-capture-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-output-private.h"

/* What is copied between two looks at the cancellable. */
#define STEP_SIZE (16 * CAPSYM_MIB)

gboolean
capsym_capture_save (CapsymCapture *self, const char *path, CapsymOutputFlags flags,
                     GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self) && path != NULL, FALSE);

  const guint64 size = self->size;
  g_autoptr (CapsymOutput) output
      = capsym_output_new (path, (flags & CAPSYM_OUTPUT_REPLACE) != 0, error);
  if (output == NULL)
    return FALSE;

  capsym_output_set_cancellable (output, cancellable);
  for (guint64 offset = 0; offset < size; offset += STEP_SIZE)
    {
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      if (!capsym_copy_range (self->fd, offset, capsym_output_get_fd (output), offset,
                              MIN (size - offset, STEP_SIZE)))
        return capsym_set_errno_error (error, errno, _ ("Cannot write"), path);
    }
  return capsym_output_publish (output, TRUE, error);
}
