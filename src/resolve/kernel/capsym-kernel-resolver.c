/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The resolver of the host's and a guest's kernel. Each CapsymKernelArea is a module. */
#include "resolve/kernel/capsym-kernel-resolver-private.h"

#include "resolve/capsym-demangle-task-private.h"
#include "resolve/elf/capsym-elf-module-private.h"
#include "resolve/kernel/capsym-kernel-private.h"

/* Each is read when an address first needs it. */
typedef struct
{
  CapsymKernel *host;
  GHashTable *guests; /* by pid */
  GMutex mutex;       /* guards `guests` */
} Kernels;

static gpointer
new_state (const CapsymResolverInputs *inputs)
{
  Kernels *kernels = g_new0 (Kernels, 1);

  kernels->guests = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)capsym_kernel_free);
  g_mutex_init (&kernels->mutex);
  return kernels;
}

static void
free_state (gpointer state)
{
  Kernels *kernels = state;

  g_clear_pointer (&kernels->host, capsym_kernel_free);
  g_hash_table_unref (kernels->guests);
  g_mutex_clear (&kernels->mutex);
  g_free (kernels);
}

static const CapsymKernel *
get_host (Kernels *kernels, const CapsymResolverInputs *inputs)
{
  if (g_once_init_enter (&kernels->host))
    g_once_init_leave (&kernels->host,
                       capsym_kernel_new_for_host (inputs->capture, inputs->kernel_inputs,
                                                   inputs->live_kernel_states,
                                                   inputs->file_locator->is_this_boot));
  return kernels->host;
}

static const CapsymKernel *
get_guest (Kernels *kernels, const CapsymResolverInputs *inputs, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&kernels->mutex);
  CapsymKernel *guest = g_hash_table_lookup (kernels->guests, GINT_TO_POINTER (pid));

  if (guest == NULL)
    g_hash_table_insert (
        kernels->guests, GINT_TO_POINTER (pid),
        guest = capsym_kernel_new_for_guest (inputs->capture, inputs->kernel_inputs, pid));
  return guest;
}

static gboolean
has_given_files (const CapsymKernelInputs *inputs, const CapsymRegion *region)
{
  const gboolean is_guest = region->context == CAPSYM_CONTEXT_GUEST_KERNEL;
  const CapsymKernelState *state
      = is_guest ? capsym_kernel_inputs_get_guest (inputs, region->pid) : &inputs->host;

  return state->kallsyms != NULL || state->modules != NULL
         || (!is_guest && inputs->vmlinux != NULL);
}

/* Offsets in the file count from the module's start, so that must be known. */
static gboolean
may_have_file (const CapsymKernelArea *area)
{
  return (area->kind == CAPSYM_MODULE_KERNEL_MODULE || area->kind == CAPSYM_MODULE_KERNEL)
         && area->end != 0 && area->symbol == NULL;
}

/* Leaves to capsym_previous_resolver the addresses that the previous bundling knew better. */
static gboolean
claim (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  CapsymRegion *region = &query->region;
  const gboolean is_data = region->context == CAPSYM_CONTEXT_KERNEL_DATA;
  const gboolean had_names = capsym_region_had_names (region);
  const gboolean may_gain_lines = had_names
                                  && region->previous->module->kind == CAPSYM_MODULE_KERNEL_MODULE
                                  && region->previous->module->lines->len == 0;

  if (!(is_data || capsym_context_is_kernel (region->context))
      || (had_names && !may_gain_lines && !has_given_files (inputs->kernel_inputs, region)))
    return FALSE;

  const CapsymKernel *kernel = region->context == CAPSYM_CONTEXT_GUEST_KERNEL
                                   ? get_guest (state, inputs, region->pid)
                                   : get_host (state, inputs);
  const CapsymKernelArea *area
      = is_data ? capsym_kernel_get_data (kernel)
                : capsym_kernel_locate (kernel, query->address, query->time, &region->span);
  const gboolean was_in_forgotten_module
      = area->module == NULL && region->previous != NULL
        && !g_str_equal (region->previous->module->path, area->path);
  if (was_in_forgotten_module
      || (had_names && !capsym_kernel_has_names (area) && !may_have_file (area)))
    return FALSE;

  region->data = area;
  query->offset = query->address - area->base;
  return TRUE;
}

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  const CapsymKernelArea *area = region->data;
  return (CapsymModuleIdentity){ area, area->kind, area->path };
}

/* Where kallsyms knows, it must agree: the kernel may lay a module out in a way of its own. */
static void
drop_disagreeing (CapsymModule *module, const CapsymKernelArea *area)
{
  CapsymKernelSymbol symbol;

  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);

      if (range->function != NULL
          && capsym_kernel_find_symbol (area, area->base + range->start, &symbol)
          && symbol.start - area->base != range->function->offset)
        *range = (CapsymOffsetRange){ range->start, range->last };
    }
}

/* Returns why a file that was found is of no use, or CAPSYM_PROBLEM_NONE. */
static CapsymProblem
name_from_file (const CapsymResolveRequest *request, const CapsymKernelArea *area)
{
  g_auto (CapsymModuleFiles) files = { 0 };

  capsym_module_files_find_for_kernel (&files, request->inputs->file_locator, area->module,
                                       area->build_id, request->progress);
  if (files.code == NULL)
    return files.problem;
  if (capsym_kernel_has_names (area) && !capsym_elf_has_dwarf (files.code)
      && !capsym_elf_has_dwarf (files.debug))
    return CAPSYM_PROBLEM_NONE;

  /* FreeBSD's kernel is linked for its address. */
  const GArray *segments = files.code->segments;
  const gboolean is_fixed
      = segments->len > 0 && g_array_index (segments, GElf_Phdr, 0).p_vaddr > G_MAXINT64;

  capsym_elf_name_image (request, &files, is_fixed ? -area->base : 0);
  drop_disagreeing (request->module, area);
  return CAPSYM_PROBLEM_NONE;
}

static void
resolve (const CapsymResolveRequest *request)
{
  const CapsymKernelArea *area = request->source;
  CapsymModule *module = request->module;
  const CapsymKernelSymbolChoice *choice = capsym_kernel_get_symbol_choice (area->kernel);
  const CapsymFunction *function = NULL;
  guint n_timeouts = 0;

  module->build_id = capsym_module_intern (module, area->build_id);

  const CapsymProblem file_problem
      = may_have_file (area) && (request->options->lines || !capsym_kernel_has_names (area))
            ? name_from_file (request, area)
            : CAPSYM_PROBLEM_NONE;

  if (area->module == NULL && area->kind != CAPSYM_MODULE_DATA && choice->vmlinux != NULL)
    {
      g_auto (CapsymModuleFiles) files = { 0 };
      capsym_module_files_find_for_given (&files, choice->vmlinux, request->options,
                                          request->progress);
      capsym_elf_name_image (request, &files, choice->vmlinux_bias);
    }
  else if (module->verified == NULL && capsym_kernel_has_names (area))
    {
      module->verified = area->symbol != NULL ? "embedded" : choice->verified;
      module->names_from = area->symbol != NULL ? "kernel-records" : "kallsyms";
    }

  const CapsymProblem no_symbol = area->kind == CAPSYM_MODULE_GUEST
                                      ? CAPSYM_PROBLEM_NO_GUEST_SYMBOLS
                                      : CAPSYM_PROBLEM_NO_KERNEL_SYMBOL;
  capsym_module_set_problem (
      module, choice->states->len > 0 || module->verified != NULL ? no_symbol : choice->problem,
      NULL);
  if (module->verified == NULL && file_problem != CAPSYM_PROBLEM_NONE)
    capsym_module_set_problem (module, file_problem, NULL);
  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      CapsymKernelSymbol symbol;

      if (range->function != NULL && range->function->is_named)
        continue;
      if (function != NULL && range->start - function->offset < function->size)
        range->function = function;
      else if (capsym_kernel_find_symbol (area, area->base + range->start, &symbol))
        {
          g_autofree char *name
              = request->options->demangle
                    ? capsym_demangle_in_worker (request->inputs->workers, symbol.name, &n_timeouts)
                    : g_strdup (symbol.name);
          range->function = function
              = capsym_module_add_function (module, name, symbol.start - area->base,
                                            symbol.end - symbol.start, symbol.start - area->base);
        }
    }
}

static const char *
get_warning (gconstpointer state)
{
  const Kernels *kernels = state;
  return kernels->host != NULL ? capsym_kernel_get_symbol_choice (kernels->host)->warning : NULL;
}

const CapsymResolver capsym_kernel_resolver = {
  .new_state = new_state,
  .free_state = free_state,
  .claim = claim,
  .identify = identify,
  .resolve = resolve,
  .get_warning = get_warning,
};

GBytes *
capsym_kernel_format_sampled_symbols (const GArray *pids)
{
  g_autoptr (GArray) symbols = g_array_new (FALSE, FALSE, sizeof (CapsymKernelSymbol));
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (pids, CapsymPidAddresses, i);
      for (guint n = 0; n < pid->n_addresses; n++)
        {
          const CapsymRegion *region = pid->addresses[n].region;
          if (region->resolver != &capsym_kernel_resolver
              || region->context != CAPSYM_CONTEXT_KERNEL)
            continue;

          /* An area that is one symbol, such as a BPF program, is already named by its note. */
          const CapsymKernelArea *area = region->data;
          const guint64 target
              = capsym_address_get_target (capsym_sampled_address_get_address (&pid->addresses[n]));
          CapsymKernelSymbol symbol;
          if (area->symbol == NULL && capsym_kernel_find_symbol (area, target, &symbol)
              && g_hash_table_add (seen, (gpointer)symbol.name))
            g_array_append_val (symbols, symbol);
        }
    }
  return capsym_kallsyms_format (symbols);
}
