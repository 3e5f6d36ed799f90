/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-elf-module-private.h"

#include "base/capsym-jobs-private.h"
#include "base/capsym-text-private.h"
#include "files/capsym-file-message-private.h"
#include "resolve/elf/capsym-elf-job-private.h"

typedef struct
{
  guint64 offset;
  guint64 vaddr;
} Address;

/* One ELF file of a module, which has several if it is an archive. */
typedef struct
{
  const CapsymResolveRequest *request;
  const CapsymModuleFiles *files;
  GArray *addresses; /* in the order of their offsets */
} Parsing;

static void
add_address (GArray *addresses, guint64 offset, guint64 vaddr)
{
  g_array_append_vals (addresses, &(Address){ offset, vaddr }, 1);
}

static void
add_addresses_by_segments (GArray *addresses, const GArray *ranges, const CapsymModuleFiles *files)
{
  guint64 vaddr;

  for (guint i = files->first_range; i < ranges->len; i++)
    {
      const guint64 offset = g_array_index (ranges, CapsymOffsetRange, i).start;

      if (offset - files->code_offset >= files->code->file->size)
        break;
      if (capsym_elf_offset_to_vaddr (files->code, offset - files->code_offset, &vaddr))
        add_address (addresses, offset, vaddr);
    }
}

/* Without the file's program headers, the functions that the previous bundling stored tell how
 * offsets become addresses. */
static void
add_addresses_by_previous (GArray *addresses, const GArray *ranges, const CapsymModule *previous)
{
  for (guint i = 0; i < ranges->len; i++)
    {
      const guint64 offset = g_array_index (ranges, CapsymOffsetRange, i).start;
      const CapsymOffsetRange *range = capsym_module_find_range (previous, offset);

      if (range != NULL)
        add_address (addresses, offset,
                     offset + (range->function->vaddr - range->function->offset));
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

typedef struct
{
  guint32 n_to_skip;
  CapsymFile *file;
} SplitSearch;

/* A worker chooses the name, so it gets no file but one that is what it is meant to ask for. */
static gboolean
consider_split_file (CapsymFile *file, gpointer data)
{
  SplitSearch *search = data;
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);

  if (elf != NULL && capsym_elf_find_debug_section (elf, "info.dwo") != NULL
      && search->n_to_skip-- == 0)
    search->file = capsym_file_ref (file);
  return search->file != NULL;
}

static gboolean
find_split_file (CapsymCall *call, GVariant *question, CapsymMessage *answer)
{
  const CapsymModuleFiles *files = ((const Parsing *)call->user_data)->files;
  const CapsymElf *linking = capsym_elf_choose_dwarf (files->code, files->debug);
  SplitSearch search = { 0 };
  const char *name;

  if (linking == NULL || !g_variant_is_of_type (question, G_VARIANT_TYPE ("(ayu)")))
    return FALSE;
  g_variant_get (question, "(^&ayu)", &name, &search.n_to_skip);

  g_auto (CapsymDebugLink) link
      = { *name != '\0' ? g_strdup (name)
                        : g_strconcat (capsym_path_get_name (files->scope.path), ".dwp", NULL) };

  capsym_debug_search (&files->scope, &link, linking->file, consider_split_file, &search);

  g_autoptr (CapsymFile) file = search.file;

  capsym_call_allow_for (call, file);
  answer->value
      = g_variant_ref_sink (g_variant_new ("(@*)", capsym_message_add_file (answer, file)));
  return TRUE;
}

static CapsymElf *
find_shared_file (const CapsymModuleFiles *files)
{
  const CapsymElf *linking = capsym_elf_choose_dwarf (files->code, files->debug);
  g_auto (CapsymDebugLink) link = { 0 };

  return linking != NULL && capsym_debug_link_init_shared (&link, linking)
             ? capsym_debug_find_shared (&files->scope, &link, linking->file)
             : NULL;
}

static GVariant *
pack_settings (const Parsing *parsing, gboolean wants_lines)
{
  const CapsymModuleFiles *files = parsing->files;
  const CapsymModule *module = parsing->request->module;
  const CapsymSymbolOptions *options = parsing->request->options;

  return g_variant_new ("(u^aytbbbuu^ay)", module->kind, module->path, module->text_vaddr,
                        files->scope.identity != NULL && files->scope.identity->is_vdso,
                        wants_lines, options->demangle, capsym_jobs_count (options->jobs),
                        files->miss.problem, files->miss.path != NULL ? files->miss.path : "");
}

static const char *
get_text (CapsymModule *module, GVariant *reply, gsize index)
{
  const char *text;

  g_variant_get_child (reply, index, "^&ay", &text);
  return *text != '\0' ? capsym_module_intern (module, text) : NULL;
}

static gboolean
take_reply (CapsymModule *module, GVariant *reply, GError **error)
{
  g_autoptr (GVariant) tables = g_variant_get_child_value (reply, 0);

  if (!capsym_module_fill_ranges (module, tables))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           N_ ("the worker process sent a damaged result"));
      return FALSE;
    }
  module->names_from = get_text (module, reply, 1);
  module->problem = capsym_problem_from_keyword (get_text (module, reply, 2));
  module->problem_detail = get_text (module, reply, 3);
  if (module->problem == CAPSYM_PROBLEM_FILE_UNREADABLE)
    module->verified = NULL;
  if (module->lines_problem == NULL)
    module->lines_problem = get_text (module, reply, 4);
  return TRUE;
}

static gboolean
call_worker (Parsing *parsing, gboolean wants_lines, GError **error)
{
  const CapsymResolveRequest *request = parsing->request;
  const CapsymModuleFiles *files = parsing->files;
  const GArray *addresses = parsing->addresses;
  g_autoptr (CapsymElf) shared = wants_lines ? find_shared_file (files) : NULL;
  g_auto (CapsymCall) call = { &capsym_elf_task, .limit_ns = CAPSYM_MIN_WORKER_NS,
                               request->progress->cancellable, find_split_file, parsing };

  call.request.value = g_variant_ref_sink (
      g_variant_new ("(***m@a{sv}**)", capsym_call_add_elf (&call, files->code),
                     capsym_call_add_elf (&call, files->debug), capsym_call_add_elf (&call, shared),
                     files->previous != NULL ? capsym_module_pack_tables (files->previous) : NULL,
                     g_variant_new_fixed_array (G_VARIANT_TYPE ("(tt)"), addresses->data,
                                                addresses->len, sizeof (Address)),
                     pack_settings (parsing, wants_lines)));

  g_autoptr (GVariant) reply = capsym_worker_pool_call (request->inputs->workers, &call, error);

  return reply != NULL && take_reply (request->module, reply, error);
}

/* Most of the parsing is of DWARF, so a worker that fails with it may still give the names. */
static void
call_with_fallback (Parsing *parsing)
{
  CapsymModule *module = parsing->request->module;
  const gboolean wants_lines = parsing->request->options->lines;
  g_autoptr (GError) error = NULL;

  if (call_worker (parsing, wants_lines, &error))
    return;
  if (wants_lines && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED)
      && call_worker (parsing, FALSE, NULL))
    module->lines_problem = capsym_module_intern (module, error->message);
  else
    {
      /* Its placeholders will not tell the file's layout, which a verified module's must. */
      module->verified = NULL;
      capsym_module_set_problem (module, CAPSYM_PROBLEM_PARSER_FAILED, error->message);
    }
}

static void
parse (const CapsymResolveRequest *request, const CapsymModuleFiles *files, GArray *addresses)
{
  CapsymModule *module = request->module;

  module->architecture = get_architecture (files->code != NULL ? files->code : files->debug);
  module->debug_file
      = files->debug != NULL ? capsym_module_intern (module, files->debug->file->path) : NULL;
  module->text_vaddr
      = files->code != NULL ? capsym_elf_get_text_vaddr (files->code) : files->previous->text_vaddr;
  call_with_fallback (&(Parsing){ request, files, addresses });
  if (!capsym_module_files_have_changed (files))
    return;

  /* Half of one build and half of another would give wrong names. */
  for (guint i = 0; i < addresses->len; i++)
    {
      CapsymOffsetRange *range = (CapsymOffsetRange *)capsym_module_find_range (
          module, g_array_index (addresses, Address, i).offset);

      *range = (CapsymOffsetRange){ range->start, range->last };
    }
  module->verified = module->names_from = NULL;
  capsym_module_set_problem (module, CAPSYM_PROBLEM_FILE_DIFFERS,
                             N_ ("it changed while it was being read"));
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
      g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (Address));

      if (files->code != NULL)
        add_addresses_by_segments (addresses, request->module->ranges, files);
      else
        add_addresses_by_previous (addresses, request->module->ranges, files->previous);
      parse (request, files, addresses);
    }
  while (capsym_module_files_next_member (files));
}

void
capsym_elf_name_image (const CapsymResolveRequest *request, const CapsymModuleFiles *files,
                       guint64 load_bias)
{
  const GArray *ranges = request->module->ranges;
  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (Address));

  if (!describe_module (request->module, files))
    return;
  for (guint i = 0; i < ranges->len; i++)
    {
      const guint64 offset = g_array_index (ranges, CapsymOffsetRange, i).start;

      add_address (addresses, offset, offset - load_bias);
    }
  parse (request, files, addresses);
}
