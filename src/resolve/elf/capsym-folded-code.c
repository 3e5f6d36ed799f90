/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-folded-code-private.h"

#include "files/capsym-unpack-private.h"
#include "resolve/capsym-demangle-private.h"

/* Each is demangled, and generic code can have thousands. */
#define MAX_SYMBOLS 256
#define MAX_COMMENT_SIZE 65536

/* GNU ld cannot fold. The others sign their work. */
static gboolean
is_from_folding_linker (const CapsymElf *elf)
{
  static const char *const signatures[] = { "LLD", "mold", "Wild" };
  g_autoptr (GBytes) bytes = elf != NULL ? capsym_elf_read_unpacked (
                                 elf, capsym_elf_find_section (elf, ".comment"), MAX_COMMENT_SIZE)
                                         : NULL;
  const CapsymCursor comment = capsym_cursor_for_bytes (bytes, FALSE);

  for (gsize i = 0; comment.left > 0 && i < G_N_ELEMENTS (signatures); i++)
    if (memmem (comment.at, comment.left, signatures[i], strlen (signatures[i])) != NULL)
      return TRUE;
  return elf != NULL && capsym_elf_find_section (elf, ".note.gnu.gold-version") != NULL;
}

/* By custom, an alias in C is weak or starts with an underscore. */
static gboolean
is_function_of_its_own (const CapsymElfSymbol *symbol)
{
  return GELF_ST_TYPE (symbol->info) == STT_FUNC && symbol->had_size
         && capsym_symbol_is_current (symbol->name) && strstr (symbol->name, ".localalias") == NULL
         && (capsym_symbol_is_mangled (symbol->name)
             || (*symbol->name != '_' && GELF_ST_BIND (symbol->info) != STB_WEAK));
}

/* Compilers fold mangled and static functions by themselves. */
static gboolean
may_be_folded (const CapsymElfJob *job, const CapsymElfSymbol *symbol, const CapsymElfSymbol *other)
{
  return other->size == symbol->size && !g_str_equal (other->name, symbol->name)
         && is_function_of_its_own (other)
         && ((capsym_symbol_is_mangled (symbol->name) && capsym_symbol_is_mangled (other->name))
             || (symbol->file != NULL && symbol->file == other->file)
             || is_from_folding_linker (job->code) || is_from_folding_linker (job->debug));
}

/* A constructor's several symbols demangle alike. */
static void
add_name (CapsymElfJob *job, CapsymFoldedCode *code, GHashTable *demangled, const char *symbol)
{
  g_autofree char *plain = g_strndup (symbol, capsym_symbol_get_length (symbol));

  if (g_hash_table_add (demangled, capsym_demangle (plain, &job->n_demangle_timeouts)))
    g_ptr_array_add (code->names, capsym_elf_job_dup_name (job, symbol));
  code->may_be_alias &= !capsym_symbol_is_mangled (symbol);
}

static void
free_code (gpointer data)
{
  g_ptr_array_unref (((CapsymFoldedCode *)data)->names);
  g_free (data);
}

void
capsym_elf_job_find_folded (CapsymElfJob *self, const CapsymElfSymbols *symbols,
                            const CapsymElfSymbol *symbol, const CapsymFunction *function)
{
  const GArray *aliases = symbols->aliases;
  const guint first = capsym_elf_addresses_find (aliases, symbol->vaddr);
  g_autoptr (GHashTable) demangled = NULL;
  g_autoptr (GPtrArray) names = NULL;
  CapsymFoldedCode code = { function, .may_be_alias = TRUE };

  if (!is_function_of_its_own (symbol))
    return;
  for (guint i = first; i < MIN (aliases->len, first + MAX_SYMBOLS); i++)
    {
      const CapsymElfSymbol *other = &g_array_index (aliases, CapsymElfSymbol, i);

      if (other->vaddr != symbol->vaddr)
        break;
      if (!may_be_folded (self, symbol, other))
        continue;
      if (names == NULL)
        {
          demangled = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
          code.names = names = g_ptr_array_new_with_free_func (g_free);
          add_name (self, &code, demangled, symbol->name);
        }
      add_name (self, &code, demangled, other->name);
    }
  if (names == NULL || names->len < 2)
    return;

  if (self->folded == NULL)
    self->folded = g_hash_table_new_full (NULL, NULL, NULL, free_code);
  code.names = g_steal_pointer (&names);
  g_hash_table_insert (self->folded, (gpointer)function, g_memdup2 (&code, sizeof code));
}

static void
name_code (gpointer function, gpointer data, gpointer module)
{
  const CapsymFoldedCode *code = data;
  g_autoptr (GString) joined = g_string_new (NULL);

  for (guint i = 0; i < code->names->len; i++)
    capsym_name_join (joined, i, code->names->pdata[i]);
  capsym_module_rename_function (module, function, joined->str);
}

void
capsym_elf_job_name_folded (CapsymElfJob *self)
{
  if (self->folded != NULL)
    g_hash_table_foreach (self->folded, name_code, self->module);
}
