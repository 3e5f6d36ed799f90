/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-generated-code-private.h"

#include "process/capsym-map-kind-private.h"
#include "unwind/capsym-python-trampolines-private.h"

struct _CapsymGeneratedCode
{
  GMutex mutex;
  GHashTable *frameless;   /* from a pid to a time at which its program was so */
  GHashTable *trampolines; /* CapsymPythonTrampolines, by dup_key() */
};

CapsymGeneratedCode *
capsym_generated_code_new (void)
{
  CapsymGeneratedCode *self = g_new0 (CapsymGeneratedCode, 1);

  g_mutex_init (&self->mutex);
  self->frameless = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->trampolines = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
capsym_generated_code_free (CapsymGeneratedCode *self)
{
  g_hash_table_unref (self->frameless);
  g_hash_table_unref (self->trampolines);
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

static char *
dup_key (const CapsymMap *map)
{
  return g_strdup_printf ("%d %" G_GINT64_FORMAT " %" G_GUINT64_FORMAT, map->pid, map->time,
                          map->start);
}

void
capsym_generated_code_note_map (CapsymGeneratedCode *self, const CapsymMap *map)
{
  CapsymPythonTrampolines found;

  if (capsym_map_get_kind (map) != CAPSYM_MAP_ANONYMOUS
      || !capsym_python_trampolines_find (&found, map))
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_hash_table_insert (self->trampolines, dup_key (map), g_memdup2 (&found, sizeof found));
}

/* While recording, a program is known from its first map on. */
static gint64
get_start_time (const CapsymProcess *process)
{
  return process->maps->len > 0 ? ((const CapsymMap *)process->maps->pdata[0])->time
                                : process->from;
}

const CapsymUnwindRules *
capsym_generated_code_find_rules (CapsymGeneratedCode *self, const CapsymProcess *process,
                                  const CapsymMap *map, guint64 address, gboolean is_return)
{
  static const CapsymUnwindRules opaque
      = { CAPSYM_RULES_OPAQUE, .follows_call = TRUE, .is_frameless = TRUE };
  if (self == NULL)
    return NULL;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const gint64 *time = g_hash_table_lookup (self->frameless, GINT_TO_POINTER (process->pid));
  if (time != NULL && *time >= get_start_time (process))
    return &opaque;

  g_autofree char *key = g_hash_table_size (self->trampolines) > 0 ? dup_key (map) : NULL;
  const CapsymPythonTrampolines *trampolines
      = key != NULL ? g_hash_table_lookup (self->trampolines, key) : NULL;
  return trampolines != NULL
             ? capsym_python_trampolines_get_rules (trampolines, address - map->start, is_return)
             : NULL;
}
