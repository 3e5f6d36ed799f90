/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-elf-job-private.h"

#include "resolve/elf/capsym-folded-code-private.h"

static void
clear_job (CapsymElfJob *job)
{
  g_clear_pointer (&job->addresses, g_array_unref);
  g_clear_pointer (&job->folded, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymElfJob, clear_job)

static CapsymElfJob
begin_job (const CapsymResolveRequest *request, const CapsymModuleFiles *files)
{
  return (CapsymElfJob){ .request = request,
                         .scope = &files->scope,
                         .previous = files->previous,
                         .code = files->code,
                         .debug = files->debug,
                         .files = files,
                         .is_vdso = files->scope.identity != NULL && files->scope.identity->is_vdso,
                         .addresses = g_array_new (FALSE, FALSE, sizeof (CapsymElfAddress)) };
}

static void
add_address (CapsymElfJob *job, CapsymOffsetRange *range, guint64 vaddr)
{
  g_array_append_vals (job->addresses, &(CapsymElfAddress){ vaddr, range }, 1);
}

static void
add_addresses_by_segments (CapsymElfJob *job, const CapsymModuleFiles *files)
{
  GArray *ranges = job->request->module->ranges;
  guint64 vaddr;

  for (guint i = files->first_range; i < ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      const guint64 file_offset = range->start - files->code_offset;
      if (file_offset >= job->code->file->size)
        break;
      if (capsym_elf_offset_to_vaddr (job->code, file_offset, &vaddr))
        add_address (job, range, vaddr);
    }
}

/* Without the file's program headers, the functions that the previous bundling stored tell how
 * offsets become addresses. */
static void
add_addresses_by_previous (CapsymElfJob *job)
{
  GArray *ranges = job->request->module->ranges;

  for (guint i = 0; i < ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      const CapsymOffsetRange *previous = capsym_module_find_range (job->previous, range->start);
      if (previous != NULL)
        add_address (job, range,
                     range->start + (previous->function->vaddr - previous->function->offset));
    }
}

static void
move_addresses (CapsymElfJob *job, guint64 shift)
{
  for (guint i = 0; shift != 0 && i < job->addresses->len; i++)
    g_array_index (job->addresses, CapsymElfAddress, i).vaddr += shift;
}

static void
add_lines (CapsymElfJob *job)
{
  const CapsymElf *source = capsym_elf_has_dwarf (job->code)    ? job->code
                            : capsym_elf_has_dwarf (job->debug) ? job->debug
                                                                : NULL;

  CapsymModule *module = job->request->module;
  const guint64 shift = source != NULL ? capsym_elf_get_shift (source, module->text_vaddr) : 0;

  move_addresses (job, -shift);
  if (source != NULL)
    capsym_elf_job_add_lines (job, source);
  else if (!capsym_elf_job_read_go_table (job, TRUE) && job->files->miss.path != NULL)
    {
      g_autofree char *clause = g_strdup_printf (
          N_ ("the debug file “%s” is damaged or of another build"), job->files->miss.path);
      module->lines_problem = capsym_module_intern (module, clause);
    }
  move_addresses (job, shift);

  /* If debug information is missing now, the previous bundling's lines may be fuller. Clearing a
   * line makes capsym_keep_previous_names() take that one. */
  const gboolean is_lacking = source == NULL || job->request->module->lines_problem != NULL;
  for (guint i = 0; is_lacking && job->previous != NULL && i < job->addresses->len; i++)
    {
      CapsymOffsetRange *range = g_array_index (job->addresses, CapsymElfAddress, i).range;
      const CapsymOffsetRange *previous = capsym_module_find_range (job->previous, range->start);
      if (previous != NULL && previous->line != NULL
          && previous->function->vaddr == range->function->vaddr)
        range->line = NULL;
    }
}

/* As `uname -m` would say, or NULL. */
static const char *
get_architecture (const CapsymElf *elf)
{
  const gboolean is_64 = elf->header.e_ident[EI_CLASS] == ELFCLASS64;

  switch (elf->header.e_machine)
    {
    case EM_X86_64:
      return "x86_64";
    case EM_386:
      return "i386";
    case EM_AARCH64:
      return "aarch64";
    case EM_ARM:
      return "arm";
    case EM_PPC:
      return "ppc";
    case EM_PPC64:
      return elf->header.e_ident[EI_DATA] == ELFDATA2LSB ? "ppc64le" : "ppc64";
    case EM_RISCV:
      return is_64 ? "riscv64" : "riscv32";
    case EM_S390:
      return is_64 ? "s390x" : "s390";
    case EM_MIPS:
      return is_64 ? "mips64" : "mips";
    default:
      return NULL;
    }
}

static void
run_job (CapsymElfJob *job, const CapsymModuleFiles *files)
{
  CapsymModule *module = job->request->module;

  g_array_sort (job->addresses, capsym_compare_keys);
  module->architecture = get_architecture (job->code != NULL ? job->code : job->debug);
  module->debug_file
      = job->debug != NULL ? capsym_module_intern (module, job->debug->file->path) : NULL;
  module->text_vaddr
      = job->code != NULL ? capsym_elf_get_text_vaddr (job->code) : job->previous->text_vaddr;
  capsym_elf_job_name (job);
  if (job->request->options->lines)
    add_lines (job);
  capsym_elf_job_name_folded (job);

  /* Half of one build and half of another would give wrong names. */
  if (capsym_module_files_have_changed (files))
    {
      for (guint i = 0; i < job->addresses->len; i++)
        {
          CapsymOffsetRange *range = g_array_index (job->addresses, CapsymElfAddress, i).range;
          *range = (CapsymOffsetRange){ range->start, range->last };
        }
      module->verified = module->names_from = NULL;
      capsym_module_set_problem (module, CAPSYM_PROBLEM_FILE_DIFFERS,
                                 N_ ("it changed while it was being read"));
    }
}

/* Returns whether there is a file to parse. */
static gboolean
describe_module (CapsymModule *module, const CapsymModuleFiles *files)
{
  module->build_id = capsym_module_intern (module, files->build_id);
  module->verified = files->verified;
  capsym_module_set_problem (module, files->problem, files->problem_detail);
  return files->code != NULL || files->debug != NULL;
}

void
capsym_elf_name_module (const CapsymResolveRequest *request, CapsymModuleFiles *files)
{
  if (!describe_module (request->module, files))
    return;

  do
    {
      g_auto (CapsymElfJob) job = begin_job (request, files);
      if (files->code != NULL)
        add_addresses_by_segments (&job, files);
      else
        add_addresses_by_previous (&job);
      run_job (&job, files);
    }
  while (capsym_module_files_next_member (files));
}

void
capsym_elf_name_image (const CapsymResolveRequest *request, const CapsymModuleFiles *files,
                       guint64 load_bias)
{
  GArray *ranges = request->module->ranges;
  if (!describe_module (request->module, files))
    return;

  g_auto (CapsymElfJob) job = begin_job (request, files);
  for (guint i = 0; i < ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      add_address (&job, range, range->start - load_bias);
    }
  run_job (&job, files);
}
