/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-variable-names-private.h"

#include "files/capsym-file-message-private.h"
#include "resolve/capsym-demangle-private.h"
#include "resolve/elf/capsym-elf-symbols-private.h"

typedef struct
{
  CapsymModule *module;
  guint64 first_vaddr;
  gboolean demangles;
  guint n_timeouts;
} Naming;

static const CapsymFunction *
add_variable (Naming *naming, const CapsymElfSymbol *symbol)
{
  g_autofree char *plain = g_strndup (symbol->name, capsym_symbol_get_length (symbol->name));
  g_autofree char *name
      = naming->demangles ? capsym_demangle (plain, &naming->n_timeouts) : g_strdup (plain);

  return capsym_module_copy_function (
      naming->module, &(CapsymFunction){ .name = name,
                                         .offset = symbol->vaddr - naming->first_vaddr,
                                         .size = symbol->size,
                                         .vaddr = symbol->vaddr,
                                         .is_named = TRUE,
                                         .static_in = capsym_elf_symbol_get_source_file (symbol) });
}

static void
name_offsets (Naming *naming, const CapsymElf *code, const CapsymElf *debug, GVariant *sampled)
{
  g_autoptr (CapsymElfSymbols) symbols = capsym_elf_symbols_new (capsym_elf_get_text_vaddr (code));
  gsize count;
  const guint64 *offsets = g_variant_get_fixed_array (sampled, &count, sizeof *offsets);
  const CapsymElfSymbol *previous = NULL;
  const CapsymFunction *variable = NULL;

  symbols->wants_variables = TRUE;
  capsym_elf_symbols_add (symbols, code, SHT_SYMTAB, code, NULL);
  capsym_elf_symbols_add (symbols, debug, SHT_SYMTAB, code, NULL);
  capsym_elf_symbols_add (symbols, code, SHT_DYNSYM, code, NULL);
  capsym_elf_symbols_finish (symbols);
  for (gsize i = 0; i < count; i++)
    {
      const CapsymElfSymbol *symbol
          = capsym_elf_symbols_find (symbols, naming->first_vaddr + offsets[i]);

      if (symbol != previous)
        variable = symbol != NULL ? add_variable (naming, symbol) : NULL;
      g_array_append_vals (naming->module->ranges,
                           &(CapsymOffsetRange){ offsets[i], offsets[i], variable }, 1);
      previous = symbol;
    }
}

static GVariant *
run (CapsymTaskContext *context, CapsymMessage *request)
{
  g_autoptr (CapsymElf) code = capsym_message_steal_elf (request, 0);
  g_autoptr (CapsymElf) debug = capsym_message_steal_elf (request, 1);
  g_autoptr (CapsymModule) module = capsym_module_new (CAPSYM_MODULE_DATA, "");
  g_autoptr (GVariant) offsets = NULL;
  Naming naming = { module };

  g_variant_get (request->value, "(***tb)", NULL, NULL, &offsets, &naming.first_vaddr,
                 &naming.demangles);
  if (code != NULL)
    name_offsets (&naming, code, debug, offsets);
  return capsym_module_pack_tables (module);
}

const CapsymTask capsym_variables_task = { "variables", "a{sv}", run };

gboolean
capsym_elf_name_variables (const CapsymResolveRequest *request, const CapsymModuleFiles *files,
                           guint64 first_vaddr)
{
  const GArray *ranges = request->module->ranges;
  g_autofree guint64 *offsets = g_new (guint64, ranges->len);
  g_auto (CapsymCall) call = { &capsym_variables_task, .limit_ns = CAPSYM_MIN_WORKER_NS,
                               request->progress->cancellable };
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < ranges->len; i++)
    offsets[i] = g_array_index (ranges, CapsymOffsetRange, i).start;
  call.request.value = g_variant_ref_sink (g_variant_new (
      "(***tb)", capsym_call_add_elf (&call, files->code),
      capsym_call_add_elf (&call, files->debug),
      g_variant_new_fixed_array (G_VARIANT_TYPE_UINT64, offsets, ranges->len, sizeof *offsets),
      first_vaddr, request->options->demangle));

  g_autoptr (GVariant) tables = capsym_worker_pool_call (request->inputs->workers, &call, &error);

  if (tables != NULL && capsym_module_fill_ranges (request->module, tables))
    return TRUE;
  capsym_module_set_problem (request->module, CAPSYM_PROBLEM_PARSER_FAILED,
                             error != NULL ? error->message : NULL);
  return FALSE;
}
