#include "unwind/capsym-generated-code-private.h"

struct _CapsymGeneratedCode
{
  GMutex mutex;
  GHashTable *frameless; /* from a pid to a time at which its program was so */
};

CapsymGeneratedCode *
capsym_generated_code_new (void)
{
  CapsymGeneratedCode *self = g_new0 (CapsymGeneratedCode, 1);

  g_mutex_init (&self->mutex);
  self->frameless = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

void
capsym_generated_code_free (CapsymGeneratedCode *self)
{
  g_hash_table_unref (self->frameless);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

void
capsym_generated_code_set_frame_pointers (CapsymGeneratedCode *self, gint32 pid, gint64 time,
                                          gboolean has_them)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (has_them)
    g_hash_table_remove (self->frameless, GINT_TO_POINTER (pid));
  else
    g_hash_table_insert (self->frameless, GINT_TO_POINTER (pid), g_memdup2 (&time, sizeof time));
}

gboolean
capsym_generated_code_has_frame_pointers (CapsymGeneratedCode *self, const CapsymProcess *process)
{
  if (self == NULL)
    return TRUE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const gint64 *time = g_hash_table_lookup (self->frameless, GINT_TO_POINTER (process->pid));
  return time == NULL || *time < process->from;
}
