#include "resolve/elf/capsym-elf-resolver-private.h"

#include "base/capsym-sort-private.h"
#include "files/capsym-vdso-private.h"
#include "resolve/elf/capsym-download-private.h"
#include "resolve/elf/capsym-elf-archive-private.h"
#include "resolve/elf/capsym-elf-job-private.h"

static void
clear_job (CapsymElfJob *job)
{
  g_clear_pointer (&job->debug, capsym_elf_free);
  g_clear_pointer (&job->addresses, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymElfJob, clear_job)

static CapsymElfJob
begin_job (const CapsymResolveRequest *request, const CapsymDebugScope *scope,
           const CapsymElf *code)
{
  return (CapsymElfJob){ .request = request,
                         .scope = *scope,
                         .code = code,
                         .addresses = g_array_new (FALSE, FALSE, sizeof (CapsymElfAddress)) };
}

static void
add_address (CapsymElfJob *job, CapsymOffsetRange *range, guint64 vaddr)
{
  g_array_append_vals (job->addresses, &(CapsymElfAddress){ vaddr, range }, 1);
}

/* For the places from index @first on, where the file begins at offset @base. Returns the index of
 * the first place past the file. */
static guint
add_addresses_by_segments (CapsymElfJob *job, guint first, guint64 base)
{
  GArray *ranges = job->request->module->ranges;
  guint64 vaddr;
  guint i;

  for (i = first; i < ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      if (range->start - base >= job->code->file->size)
        break;
      if (capsym_elf_offset_to_vaddr (job->code, range->start - base, &vaddr))
        add_address (job, range, vaddr);
    }
  return i;
}

/* Each function that an earlier bundling found in the file tells how offsets become addresses. */
static void
add_addresses_by_previous (CapsymElfJob *job)
{
  GArray *ranges = job->request->module->ranges;

  for (guint i = 0; i < ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      const CapsymOffsetRange *older = capsym_module_find_range (job->previous, range->start);
      if (older != NULL)
        add_address (job, range, range->start + (older->function->vaddr - older->function->offset));
    }
}

static gboolean
has_symbols (const CapsymElf *elf)
{
  return elf != NULL && capsym_elf_find_section_of_type (elf, SHT_SYMTAB) != NULL;
}

static gboolean
has_dwarf (const CapsymElf *elf)
{
  return elf != NULL && capsym_elf_find_debug_section (elf, "info") != NULL;
}

static void
find_debug_file (CapsymElfJob *job, const char *build_id)
{
  if (has_symbols (job->code) && has_dwarf (job->code))
    return;
  job->debug = capsym_debug_find_file (&job->scope, job->code, build_id);
  if (job->debug == NULL && !has_symbols (job->code))
    job->debug = capsym_download (job->request, CAPSYM_DOWNLOAD_DEBUG_FILE, build_id);
}

static void
add_lines (CapsymElfJob *job)
{
  const CapsymElf *source = has_dwarf (job->code)    ? job->code
                            : has_dwarf (job->debug) ? job->debug
                                                     : NULL;

  if (source != NULL)
    capsym_elf_job_add_lines (job, source);
  else
    capsym_elf_job_read_go_table (job, TRUE);

  /* What was made with all the files at hand is better; it is adopted where a place has no line. */
  const gboolean is_lacking = source == NULL || job->request->module->lines_problem != NULL;
  for (guint i = 0; is_lacking && job->previous != NULL && i < job->addresses->len; i++)
    {
      CapsymOffsetRange *range = g_array_index (job->addresses, CapsymElfAddress, i).range;
      const CapsymOffsetRange *older = capsym_module_find_range (job->previous, range->start);
      if (older != NULL && older->line != NULL && older->function->vaddr == range->function->vaddr)
        range->line = NULL;
    }
}

static void
run_job (CapsymElfJob *job)
{
  CapsymModule *module = job->request->module;

  g_array_sort (job->addresses, capsym_compare_keys);
  module->architecture = capsym_elf_get_architecture (job->code != NULL ? job->code : job->debug);
  module->debug_file
      = job->debug != NULL ? capsym_module_intern (module, job->debug->file->path) : NULL;
  capsym_elf_job_name (job);
  if (job->request->options->lines)
    add_lines (job);

  /* Half of one build and half of another would give wrong names. */
  if ((job->code != NULL && capsym_file_has_changed (job->code->file))
      || (job->debug != NULL && capsym_file_has_changed (job->debug->file)))
    {
      for (guint i = 0; i < job->addresses->len; i++)
        {
          CapsymOffsetRange *range = g_array_index (job->addresses, CapsymElfAddress, i).range;
          *range = (CapsymOffsetRange){ range->start, range->last };
        }
      module->verified = module->names_from = NULL;
      capsym_module_set_problem (module, CAPSYM_PROBLEM_FILE_DIFFERS,
                                 _ ("it changed while it was being read"));
    }
}

/* Returns the build id, which the module then owns. */
static const char *
run_job_on_code (CapsymElfJob *job)
{
  g_autofree char *build_id = capsym_elf_dup_build_id (job->code);

  find_debug_file (job, build_id);
  run_job (job);
  return capsym_module_intern (job->request->module, build_id);
}

/* Returns whether any place lies in a member. */
static gboolean
resolve_archive (const CapsymResolveRequest *request, const CapsymDebugScope *scope,
                 CapsymFile *file)
{
  const GArray *ranges = request->module->ranges;
  CapsymArchive archive = { file };
  gboolean has_members = FALSE;

  for (guint i = 0; i < ranges->len;)
    {
      guint64 base = 0;
      g_autoptr (CapsymElf) member = capsym_archive_open_member (
          &archive, g_array_index (ranges, CapsymOffsetRange, i).start, &base);
      if (member == NULL)
        {
          i++;
          continue;
        }

      g_auto (CapsymElfJob) job = begin_job (request, scope, member);
      i = add_addresses_by_segments (&job, i, base);
      run_job_on_code (&job);
      has_members = TRUE;
    }
  return has_members;
}

static gboolean
knows_addresses (const CapsymModule *previous)
{
  return previous != NULL && previous->verified != NULL && previous->build_id != NULL
         && previous->problem != CAPSYM_PROBLEM_BAD_ELF;
}

/* Returns whether there is a debug file, and so anything new to say. */
static gboolean
resolve_by_previous (const CapsymResolveRequest *request, const CapsymDebugScope *scope,
                     const CapsymModule *previous)
{
  g_auto (CapsymElfJob) job = begin_job (request, scope, NULL);

  job.previous = previous;
  job.debug = capsym_debug_find_file (scope, NULL, previous->build_id);
  if (job.debug == NULL
      && (previous->names_from == NULL || previous->problem == CAPSYM_PROBLEM_STRIPPED))
    job.debug = capsym_download (request, CAPSYM_DOWNLOAD_DEBUG_FILE, previous->build_id);
  if (job.debug == NULL)
    return FALSE;

  request->module->verified = CAPSYM_VERIFIED_BUILD_ID;
  request->module->build_id = capsym_module_intern (request->module, previous->build_id);
  add_addresses_by_previous (&job);
  run_job (&job);
  return TRUE;
}

static void
resolve_code (const CapsymResolveRequest *request, const CapsymDebugScope *scope,
              const CapsymElf *code, const CapsymModule *previous)
{
  g_auto (CapsymElfJob) job = begin_job (request, scope, code);

  job.previous = previous;
  job.is_vdso = g_str_equal (scope->path, "[vdso]");
  add_addresses_by_segments (&job, 0, 0);
  request->module->build_id = run_job_on_code (&job);
}

/* For a module whose file is not at its path. Returns whether anything was found. */
static gboolean
resolve_elsewhere (const CapsymResolveRequest *request, const CapsymDebugScope *scope,
                   const CapsymModule *previous)
{
  const char *build_id
      = knows_addresses (previous) ? previous->build_id : scope->identity->build_id;
  g_autoptr (CapsymElf) code = build_id != NULL ? capsym_debug_find_code (scope, build_id) : NULL;

  if (code == NULL && knows_addresses (previous))
    return resolve_by_previous (request, scope, previous);
  if (code == NULL)
    code = capsym_download (request, CAPSYM_DOWNLOAD_CODE, build_id);
  if (code == NULL)
    return FALSE;
  request->module->verified = CAPSYM_VERIFIED_BUILD_ID;
  resolve_code (request, scope, code, previous);
  return TRUE;
}

void
capsym_elf_resolve_mapped (const CapsymResolveRequest *request,
                           const CapsymFileLocator *file_locator,
                           const CapsymFileIdentity *identity, const CapsymModule *previous)
{
  const CapsymDebugScope scope
      = { request->options, file_locator->debug_index, identity, identity->path };
  CapsymModule *module = request->module;
  g_auto (CapsymLocatedFile) found = { 0 };
  g_autoptr (GError) error = NULL;

  capsym_file_locator_open (file_locator, identity, &found);
  g_autoptr (CapsymElf) code = found.file != NULL ? capsym_elf_open (found.file, &error) : NULL;
  module->verified = found.verified;
  if (code != NULL && capsym_elf_has_code (code))
    return resolve_code (request, &scope, code, previous);
  if (error != NULL && resolve_archive (request, &scope, found.file))
    return;

  module->verified = NULL;
  if (resolve_elsewhere (request, &scope, previous))
    return;
  if (found.file == NULL)
    capsym_module_set_problem (module, found.problem, found.detail);
  else
    capsym_module_set_problem (module, CAPSYM_PROBLEM_BAD_ELF,
                               error != NULL ? error->message
                                             : _ ("it is a debug file, without the code"));
}

static CapsymFile *
open_running_vdso (const CapsymFileLocator *file_locator, const CapsymMap *map)
{
  if (!capsym_vdso_is_compat (map))
    return capsym_vdso_read_own ();
  return file_locator->store != NULL ? capsym_file_store_dup_compat_vdso (file_locator->store)
                                     : NULL;
}

void
capsym_elf_resolve_vdso (const CapsymResolveRequest *request, const CapsymFileLocator *file_locator,
                         const CapsymMap *map)
{
  g_autoptr (GArray) no_paths = g_array_new (FALSE, FALSE, sizeof (CapsymHostPath));
  const CapsymFileIdentity identity
      = { .path = (char *)map->path, .build_id = (char *)map->build_id, .host_paths = no_paths };
  const CapsymDebugScope scope
      = { request->options, file_locator->debug_index, &identity, map->path };
  g_autoptr (CapsymFile) file = open_running_vdso (file_locator, map);
  g_autoptr (CapsymElf) running = file != NULL ? capsym_elf_open (file, NULL) : NULL;
  g_autofree char *build_id = running != NULL ? capsym_elf_dup_build_id (running) : NULL;
  CapsymModule *module = request->module;

  module->build_id = capsym_module_intern (module, map->build_id);
  if (running != NULL
      && (map->build_id != NULL ? capsym_build_id_matches (map->build_id, build_id)
                                : file_locator->is_this_boot))
    {
      module->verified = map->build_id != NULL ? CAPSYM_VERIFIED_BUILD_ID : CAPSYM_VERIFIED_BOOT;
      resolve_code (request, &scope, running, NULL);
    }
  else if (map->build_id != NULL)
    capsym_elf_resolve_mapped (request, file_locator, &identity, NULL);

  if (module->verified == NULL && file_locator->is_this_boot && running == NULL)
    capsym_module_set_problem (module, CAPSYM_PROBLEM_NO_FILE,
                               _ ("a 32-bit vdso can be read only while its process runs"));
  else if (module->verified == NULL)
    capsym_module_set_problem (module, CAPSYM_PROBLEM_OTHER_VDSO, NULL);
  else if (module->problem == CAPSYM_PROBLEM_STRIPPED)
    capsym_module_set_problem (module, CAPSYM_PROBLEM_NO_SYMBOL, NULL);
}

void
capsym_elf_resolve_image (const CapsymResolveRequest *request, CapsymFile *file, guint64 load_bias)
{
  CapsymModule *module = request->module;
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymElf) image = capsym_elf_open (file, &error);
  if (image == NULL)
    return capsym_module_set_problem (module, CAPSYM_PROBLEM_BAD_ELF, error->message);

  g_autofree char *path = g_canonicalize_filename (file->path, NULL);
  const CapsymDebugScope scope
      = { request->options, capsym_debug_index_new (request->options->debug_dirs), NULL, path };
  g_auto (CapsymElfJob) job = begin_job (request, &scope, image);
  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      add_address (&job, range, range->start - load_bias);
    }
  module->build_id = run_job_on_code (&job);
  capsym_debug_index_free (scope.index);
}
