/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-map.h"

#include <string.h>

G_DEFINE_BOXED_TYPE (CapsymMap, capsym_map, capsym_map_copy, capsym_map_free)

CapsymMap *
capsym_map_copy (const CapsymMap *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  const gsize path_size = self->path != NULL ? strlen (self->path) + 1 : 0;
  const gsize id_size = self->build_id != NULL ? strlen (self->build_id) + 1 : 0;
  CapsymMap *copy = g_malloc (sizeof *copy + path_size + id_size);
  char *strings = (char *)(copy + 1);

  *copy = *self;
  if (self->path != NULL)
    copy->path = memcpy (strings, self->path, path_size);
  if (self->build_id != NULL)
    copy->build_id = memcpy (strings + path_size, self->build_id, id_size);
  return copy;
}

void
capsym_map_free (CapsymMap *self)
{
  g_free (self);
}
