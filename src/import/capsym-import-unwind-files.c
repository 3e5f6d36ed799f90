/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-import-unwind-files-private.h"

#include "base/capsym-interner-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "files/capsym-file-locator-private.h"
#include "files/capsym-vdso-private.h"
#include "process/capsym-map-kind-private.h"
#include "resolve/jit/capsym-jit-load-private.h"

struct _CapsymImportUnwindFiles
{
  CapsymCapture *capture;
  CapsymProcessTable *processes;
  CapsymFileLocator *file_locator;
  CapsymInterner maps;   /* their pid, time and start */
  GPtrArray *identities; /* by the numbers of the maps, since finding one takes long */
};

CapsymImportUnwindFiles *
capsym_import_unwind_files_new (CapsymWriter *writer, const CapsymSymbolOptions *options,
                                GError **error)
{
  CapsymCapture *capture = capsym_writer_dup_capture (writer, NULL, error);
  if (capture == NULL)
    return NULL;

  CapsymImportUnwindFiles *self = g_new0 (CapsymImportUnwindFiles, 1);
  self->capture = capture;
  self->processes = capsym_process_table_new (capture);
  self->file_locator = capsym_file_locator_new (capture, self->processes, options, NULL, FALSE);
  self->identities = g_ptr_array_new ();
  return self;
}

void
capsym_import_unwind_files_free (CapsymImportUnwindFiles *self)
{
  capsym_interner_clear (&self->maps);
  g_ptr_array_unref (self->identities);
  capsym_file_locator_free (self->file_locator);
  capsym_process_table_free (self->processes);
  g_object_unref (self->capture);
  g_free (self);
}

static gconstpointer
identify_uncached (CapsymImportUnwindFiles *self, const CapsymMap *map)
{
  const CapsymMapKind kind = capsym_map_get_kind (map);

  /* perf records the build id of its own vdso for a 32-bit one too, which is other code. */
  return capsym_map_kind_has_file (kind)
                 || (kind == CAPSYM_MAP_VDSO && !capsym_vdso_is_compat (map))
             ? capsym_file_locator_identify (self->file_locator, map)
             : NULL;
}

static gconstpointer
identify (const CapsymMap *map, gpointer data)
{
  CapsymImportUnwindFiles *self = data;
  const guint64 fields[] = { map->pid, map->time, map->start };
  const guint number = capsym_interner_add (&self->maps, fields, sizeof fields);

  if (number == self->identities->len)
    g_ptr_array_add (self->identities, (gpointer)identify_uncached (self, map));
  return self->identities->pdata[number];
}

static CapsymFile *
open_file (gconstpointer key, gpointer data)
{
  const CapsymImportUnwindFiles *self = data;
  const CapsymFileIdentity *identity = key;
  g_auto (CapsymLocatedFile) found = { 0 };

  capsym_file_locator_open (self->file_locator, identity, &found);
  return g_steal_pointer (&found.file);
}

static CapsymJitFrames *
open_jitdump (const CapsymMap *map, gpointer data)
{
  const CapsymImportUnwindFiles *self = data;
  CapsymFile *file = capsym_jit_open_jitdump (self->file_locator, map);

  return file != NULL ? capsym_jit_frames_new (file, self->capture->origin.clock == NULL) : NULL;
}

CapsymUnwindFiles
capsym_import_unwind_files_get (CapsymImportUnwindFiles *self)
{
  return (CapsymUnwindFiles){ identify, open_file, self, open_jitdump };
}
