/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-capture-private.h"

#include "base/capsym-text-private.h"

GVariant *
capsym_capture_dup_origin (CapsymCapture *self)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), NULL);

  const CapsymOrigin *origin = &self->origin;
  g_autofree char *time = g_strndup (self->header.wall_time, sizeof self->header.wall_time);
  const char *const strings[][2] = {
    { "time", origin->has_wall_time ? time : NULL },
    { "recorder", origin->recorder },
    { "architecture", origin->architecture },
    { "kernel_release", origin->kernel_release },
    { "event", origin->event },
    { "unwind", origin->unwind },
  };
  GVariantDict facts = G_VARIANT_DICT_INIT (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (strings); i++)
    if (strings[i][1] != NULL)
      g_variant_dict_insert_value (
          &facts, strings[i][0],
          g_variant_new_take_string (capsym_text_dup_printable (strings[i][1])));
  if (origin->frequency != 0)
    g_variant_dict_insert (&facts, "frequency", "t", origin->frequency);
  return g_variant_ref_sink (g_variant_dict_end (&facts));
}
