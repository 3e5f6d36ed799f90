#include "capture/capsym-capture-warnings-private.h"

GPtrArray *
capsym_capture_list_warnings (CapsymCapture *self)
{
  GPtrArray *warnings = g_ptr_array_new_with_free_func (g_free);
  char *damage = capsym_capture_dup_damage_warning (self);

  if (damage != NULL)
    g_ptr_array_add (warnings, damage);
  for (guint i = 0; i < self->event_table.warnings->len; i++)
    g_ptr_array_add (warnings, g_strdup (self->event_table.warnings->pdata[i]));
  return warnings;
}
