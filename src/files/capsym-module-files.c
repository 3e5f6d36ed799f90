/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-module-files-private.h"

#include "files/capsym-download-private.h"

void
capsym_module_files_clear (CapsymModuleFiles *self)
{
  g_clear_pointer (&self->code, capsym_elf_free);
  g_clear_pointer (&self->debug, capsym_elf_free);
  g_clear_pointer (&self->build_id, g_free);
  g_clear_pointer (&self->problem_detail, g_free);
  g_clear_pointer (&self->miss.path, g_free);
  g_clear_pointer (&self->archive.file, capsym_file_unref);
  g_clear_pointer (&self->own_index, capsym_debug_index_free);
  g_clear_pointer (&self->own_path, g_free);
}

gboolean
capsym_module_files_have_changed (const CapsymModuleFiles *self)
{
  return (self->code != NULL && capsym_file_has_changed (self->code->file))
         || (self->debug != NULL && capsym_file_has_changed (self->debug->file));
}

static void
fail (CapsymModuleFiles *self, CapsymProblem problem, const char *detail)
{
  self->verified = NULL;
  self->problem = problem;
  self->problem_detail = g_strdup (detail);
}

/* A download is worth its wait for names, but not for source lines alone. */
static CapsymElf *
find_debug_file (CapsymModuleFiles *self, const CapsymElf *code)
{
  const CapsymDebugScope *scope = &self->scope;
  const gboolean has_symbols = capsym_elf_find_section_of_type (code, SHT_SYMTAB) != NULL;
  if (has_symbols && capsym_elf_has_dwarf (code))
    return NULL;

  g_autofree char *build_id = capsym_elf_dup_build_id (code);
  CapsymElf *debug = capsym_debug_find_file (scope, code, build_id, &self->miss);
  return debug != NULL || has_symbols
             ? debug
             : capsym_download (scope, CAPSYM_DOWNLOAD_DEBUG_FILE, build_id);
}

/* Takes @code. */
static void
use_code (CapsymModuleFiles *self, CapsymElf *code, const char *verified)
{
  g_free (self->build_id);
  self->build_id = capsym_elf_dup_build_id (code);
  self->code = code;
  self->debug = find_debug_file (self, code);
  self->verified = verified;
}

static guint64
get_sampled_offset (const CapsymModuleFiles *self, guint index)
{
  return g_array_index (self->ranges, CapsymOffsetRange, index).start;
}

gboolean
capsym_module_files_next_member (CapsymModuleFiles *self)
{
  if (self->archive.file == NULL)
    return FALSE;

  while (self->code != NULL && self->first_range < self->ranges->len
         && get_sampled_offset (self, self->first_range) - self->code_offset
                < self->code->file->size)
    self->first_range++;
  g_clear_pointer (&self->code, capsym_elf_free);
  g_clear_pointer (&self->debug, capsym_elf_free);

  for (; self->first_range < self->ranges->len; self->first_range++)
    {
      self->code = capsym_archive_open_member (
          &self->archive, get_sampled_offset (self, self->first_range), &self->code_offset);
      if (self->code != NULL)
        {
          self->debug = find_debug_file (self, self->code);
          return TRUE;
        }
    }
  return FALSE;
}

/* Returns whether any sampled offset lies in an ELF file inside @file. */
static gboolean
try_as_archive (CapsymModuleFiles *self, CapsymFile *file)
{
  self->archive.file = capsym_file_ref (file);
  if (capsym_module_files_next_member (self))
    return TRUE;

  g_clear_pointer (&self->archive.file, capsym_file_unref);
  self->code_offset = self->first_range = 0;
  return FALSE;
}

/* Whether the previous bundling had the file, and so stored the address of each sampled offset. */
static gboolean
knows_layout (const CapsymModule *previous)
{
  return previous != NULL && previous->verified != NULL && previous->build_id != NULL
         && previous->problem != CAPSYM_PROBLEM_BAD_ELF;
}

static gboolean
try_debug_file_alone (CapsymModuleFiles *self)
{
  const CapsymModule *previous = self->previous;

  self->debug = capsym_debug_find_file (&self->scope, NULL, previous->build_id, &self->miss);
  if (self->debug == NULL
      && (previous->names_from == NULL || capsym_problem_lacks_debug_file (previous->problem)))
    self->debug = capsym_download (&self->scope, CAPSYM_DOWNLOAD_DEBUG_FILE, previous->build_id);
  if (self->debug == NULL)
    return FALSE;

  g_free (self->build_id);
  self->build_id = g_strdup (previous->build_id);
  self->verified = CAPSYM_VERIFIED_BUILD_ID;
  return TRUE;
}

/* For a module whose file is not at its path. */
static gboolean
try_by_build_id (CapsymModuleFiles *self)
{
  const gboolean has_layout = knows_layout (self->previous);
  const char *build_id = has_layout ? self->previous->build_id : self->scope.identity->build_id;
  CapsymElf *code = build_id != NULL ? capsym_debug_find_code (&self->scope, build_id) : NULL;

  if (code == NULL && has_layout)
    return try_debug_file_alone (self);
  if (code == NULL)
    code = capsym_download (&self->scope, CAPSYM_DOWNLOAD_CODE, build_id);
  if (code != NULL)
    use_code (self, code, CAPSYM_VERIFIED_BUILD_ID);
  return code != NULL;
}

/* A debug file does not say where its addresses lie in the file that was mapped. */
static void
explain_missing (CapsymModuleFiles *self, const CapsymLocatedFile *found)
{
  const gboolean has_layout = knows_layout (self->previous);
  g_autoptr (CapsymElf) debug
      = !has_layout && self->build_id != NULL && found->problem == CAPSYM_PROBLEM_FILE_MISSING
            ? capsym_debug_find_file (&self->scope, NULL, self->build_id, &self->miss)
            : NULL;

  if (debug != NULL)
    fail (self, CAPSYM_PROBLEM_ONLY_DEBUG_FILE, debug->file->path);
  else if (has_layout && self->miss.path != NULL
           && capsym_problem_lacks_debug_file (self->previous->problem))
    fail (self, self->miss.problem, self->miss.path);
  else
    fail (self, found->problem, found->problem_detail);
}

void
capsym_module_files_find (CapsymModuleFiles *self, const CapsymFileLocator *file_locator,
                          const CapsymFileIdentity *identity, const GArray *ranges,
                          const CapsymModule *previous, CapsymProgress *progress)
{
  g_auto (CapsymLocatedFile) found = { 0 };
  g_autoptr (GError) error = NULL;

  *self = (CapsymModuleFiles){
    .build_id = g_strdup (identity->build_id),
    .previous = identity->is_vdso ? NULL : previous,
    .scope
    = { file_locator->options, progress, file_locator->debug_index, identity, identity->path },
    .ranges = ranges,
  };
  capsym_file_locator_open (file_locator, identity, &found);
  g_autoptr (CapsymElf) code = found.file != NULL ? capsym_elf_open (found.file, &error) : NULL;

  if (code != NULL && capsym_elf_has_code (code))
    use_code (self, g_steal_pointer (&code), found.verified);
  else if (error != NULL && try_as_archive (self, found.file))
    {
      self->verified = found.verified;
      self->previous = NULL;
    }
  else if (try_by_build_id (self))
    return;
  else if (found.file == NULL)
    explain_missing (self, &found);
  else
    fail (self, CAPSYM_PROBLEM_BAD_ELF,
          error != NULL ? error->message : N_ ("it is a debug file, without the code"));
}

/* The path as the recorded machine had it, by which its debug file is found. */
static char *
dup_path_in_sysroot (const char *path, const char *sysroot)
{
  g_autofree char *whole = g_canonicalize_filename (path, NULL);
  g_autofree char *root = sysroot != NULL ? g_canonicalize_filename (sysroot, NULL) : NULL;

  return g_strdup (root != NULL && g_str_has_prefix (whole, root) && whole[strlen (root)] == '/'
                       ? whole + strlen (root)
                       : whole);
}

void
capsym_module_files_find_for_kernel (CapsymModuleFiles *self, const CapsymFileLocator *file_locator,
                                     const char *name, const char *build_id,
                                     CapsymProgress *progress)
{
  const CapsymSymbolOptions *options = file_locator->options;
  gboolean has_other = FALSE;
  CapsymElf *code
      = capsym_kernel_module_index_open (file_locator->kernel_modules, name, build_id, &has_other);

  *self = (CapsymModuleFiles){
    .own_path = code != NULL ? dup_path_in_sysroot (code->file->path, options->sysroot) : NULL
  };
  self->scope
      = (CapsymDebugScope){ options, progress, file_locator->debug_index, NULL, self->own_path };
  if (code != NULL)
    use_code (self, code, build_id != NULL ? CAPSYM_VERIFIED_BUILD_ID : CAPSYM_VERIFIED_SYSROOT);
  else if (has_other)
    fail (self, CAPSYM_PROBLEM_FILE_DIFFERS, NULL);
  else if (g_strcmp0 (file_locator->capture->origin.recorder, CAPSYM_HWPMC_RECORDER) == 0)
    fail (self, CAPSYM_PROBLEM_FILE_MISSING, NULL);
}

void
capsym_module_files_find_for_given (CapsymModuleFiles *self, CapsymFile *file,
                                    const CapsymSymbolOptions *options, CapsymProgress *progress)
{
  g_autoptr (GError) error = NULL;
  CapsymElf *code = capsym_elf_open (file, &error);

  *self = (CapsymModuleFiles){ .own_index = capsym_debug_index_new (options->debug_dirs),
                               .own_path = g_canonicalize_filename (file->path, NULL) };
  self->scope = (CapsymDebugScope){ options, progress, self->own_index, NULL, self->own_path };
  if (code != NULL)
    use_code (self, code, CAPSYM_VERIFIED_GIVEN);
  else
    fail (self, CAPSYM_PROBLEM_BAD_ELF, error->message);
}
