/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the split units, in `.dwo` or `.dwp` files, of code compiled with `-gsplit-dwarf`. */
#include "resolve/elf/capsym-dwarf-reader-private.h"

#include "base/capsym-io-private.h"
#include "base/worker/capsym-sandbox-private.h"
#include "files/capsym-file-message-private.h"

#include <sys/mman.h>

typedef struct
{
  CapsymDwarfReader *reader;
  guint64 unit_id;
  CapsymDwarf *found;
} Search;

static gboolean
consider_object (CapsymFile *file, gpointer data)
{
  Search *search = data;
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  g_autoptr (CapsymDwarf) split = elf != NULL ? capsym_dwarf_new (elf, TRUE, 1, NULL) : NULL;
  guint8 type;
  guint64 id;

  for (Dwarf_CU *unit = NULL;
       split != NULL && dwarf_get_units (split->dwarf, unit, &unit, NULL, &type, NULL, NULL) == 0;)
    if (type == DW_UT_split_compile
        && dwarf_cu_info (unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0
        && id == search->unit_id)
      search->found = g_steal_pointer (&split);
  return search->found != NULL;
}

static gboolean
consider_package (CapsymFile *file, gpointer data)
{
  const Search *search = data;
  search->reader->package = capsym_dwarf_package_new (file, search->unit_id);
  return search->reader->package != NULL;
}

/* Calls @func with each file that @name may mean, or with each package if it is "". */
static gboolean
search_files (Search *search, const char *name, CapsymCandidateFunc func)
{
  CapsymTaskContext *context = search->reader->job->context;

  for (guint32 n_refused = 0;; n_refused++)
    {
      g_auto (CapsymMessage) answer = { 0 };

      context->ask (context, g_variant_new ("(^ayu)", name, n_refused), &answer);

      g_autoptr (CapsymFile) file = capsym_message_steal_file (&answer, 0);

      if (file == NULL || func (file, search))
        return file != NULL;
    }
}

static CapsymDwarf *
find_split (CapsymDwarfReader *reader, const char *path, guint64 unit_id)
{
  Search search = { reader, unit_id };

  if (reader->package != NULL || search_files (&search, "", consider_package))
    search.found = capsym_dwarf_package_extract (reader->package, unit_id);
  if (search.found == NULL)
    search_files (&search, path, consider_object);
  return search.found;
}

/* libdw attaches a split unit to its skeleton only if it opens the `.dwo` itself, by the name in
 * the skeleton. That name lies in our own copy of the strings, so for one call it is overwritten
 * with the path of the verified copy. */
static gboolean
attach_split_unit (Dwarf_Die *skeleton, char *name, const CapsymDwarf *split, Dwarf_Die *unit)
{
  capsym_autofd int fd = memfd_create ("capsym-dwo", MFD_CLOEXEC);
  char saved[CAPSYM_DWARF_PADDING];

  if (fd < 0 || !capsym_write_at (fd, split->image, split->size, 0))
    return FALSE;
  memcpy (saved, name, sizeof saved);
  g_snprintf (name, sizeof saved, "/proc/self/fd/%d", fd);
  capsym_sandbox_lend_fd (fd);
  const int result = dwarf_cu_info (skeleton->cu, NULL, NULL, NULL, unit, NULL, NULL, NULL);
  capsym_sandbox_lend_fd (-1);
  memcpy (name, saved, sizeof saved);
  return result == 0 && unit->addr != NULL;
}

gboolean
capsym_dwarf_reader_find_split_unit (CapsymDwarfReader *self, Dwarf_Die *skeleton, Dwarf_Die *unit,
                                     GError **error)
{
  Dwarf_Attribute attribute;
  const char *name = dwarf_formstring (
      dwarf_attr (skeleton, capsym_dwarf_get_split_attribute (skeleton), &attribute));
  g_autofree char *path = capsym_dwarf_dup_split_path (skeleton);
  g_autoptr (CapsymDwarf) split = NULL;
  guint64 unit_id;

  if (name != NULL && attribute.form != DW_FORM_string
      && dwarf_cu_info (skeleton->cu, NULL, NULL, NULL, NULL, &unit_id, NULL, NULL) == 0)
    split = find_split (self, path, unit_id);
  if (split != NULL && attach_split_unit (skeleton, (char *)name, split, unit))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               N_ ("inlined frames are in “%s”, which is missing, damaged or of another build"),
               path != NULL ? path : ".dwo");
  return FALSE;
}
