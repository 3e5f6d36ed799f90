/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-module-private.h"

#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"

#define ELLIPSIS "…"

static const char *const kind_keywords[CAPSYM_N_MODULE_KINDS]
    = { "unknown", "user", "jit", "kernel", "module", "bpf", "guest", "data" };

/* Strings are interned, so their addresses stand for them. */
static guint
hash_function (gconstpointer data)
{
  const CapsymFunction *function = data;
  return g_direct_hash (function->name) * 31 + g_int64_hash (&function->offset);
}

static gboolean
equal_functions (gconstpointer a, gconstpointer b)
{
  const CapsymFunction *left = a, *right = b;
  return left->name == right->name && left->offset == right->offset && left->size == right->size
         && left->vaddr == right->vaddr && left->is_named == right->is_named;
}

static guint
hash_line (gconstpointer data)
{
  const CapsymLine *line = data;
  return ((g_direct_hash (line->inlined) * 31 + g_direct_hash (line->file)) * 31
          + g_direct_hash (line->caller))
             * 31
         + line->line;
}

static gboolean
equal_lines (gconstpointer a, gconstpointer b)
{
  const CapsymLine *left = a, *right = b;
  return left->inlined == right->inlined && left->file == right->file && left->line == right->line
         && left->caller == right->caller && left->start_line == right->start_line
         && left->callee == right->callee;
}

CapsymModule *
capsym_module_new (CapsymModuleKind kind, const char *path)
{
  CapsymModule *self = g_new0 (CapsymModule, 1);

  self->kind = kind;
  self->functions = g_ptr_array_new_with_free_func (g_free);
  self->lines = g_ptr_array_new_with_free_func (g_free);
  self->ranges = g_array_new (FALSE, FALSE, sizeof (CapsymOffsetRange));
  self->strings = g_string_chunk_new (512);
  self->function_set = g_hash_table_new (hash_function, equal_functions);
  self->line_set = g_hash_table_new (hash_line, equal_lines);
  self->path = capsym_module_intern (self, path);
  return self;
}

void
capsym_module_free (CapsymModule *self)
{
  g_hash_table_unref (self->function_set);
  g_hash_table_unref (self->line_set);
  g_ptr_array_unref (self->functions);
  g_ptr_array_unref (self->lines);
  g_array_unref (self->ranges);
  g_string_chunk_free (self->strings);
  g_free (self);
}

const char *
capsym_module_intern (CapsymModule *self, const char *string)
{
  return string != NULL ? g_string_chunk_insert_const (self->strings, string) : NULL;
}

const char *
capsym_name_clean (const char *name, GStringChunk *strings)
{
  const gsize length = strnlen (name, CAPSYM_MAX_NAME_LENGTH + 1);

  if (length == 0)
    return g_string_chunk_insert_const (strings, CAPSYM_UNKNOWN_PLACEHOLDER);
  if (length <= CAPSYM_MAX_NAME_LENGTH && capsym_text_is_printable (name))
    return g_string_chunk_insert_const (strings, name);

  g_autofree char *head = g_strndup (name, length);
  g_autofree char *printable = capsym_text_dup_printable (head);
  if (strlen (printable) > CAPSYM_MAX_NAME_LENGTH)
    memcpy (g_utf8_prev_char (printable + CAPSYM_MAX_NAME_LENGTH - strlen (ELLIPSIS) + 1), ELLIPSIS,
            sizeof ELLIPSIS);
  return g_string_chunk_insert_const (strings, printable);
}

void
capsym_module_set_problem (CapsymModule *self, CapsymProblem problem, const char *detail)
{
  self->problem = problem;
  self->problem_detail = capsym_module_intern (self, detail);
}

const CapsymFunction *
capsym_module_share_function (CapsymModule *self, CapsymFunction wanted)
{
  wanted.module = self;
  wanted.index = self->functions->len;
  CapsymFunction *own = g_hash_table_lookup (self->function_set, &wanted);
  if (own == NULL)
    {
      own = g_memdup2 (&wanted, sizeof wanted);
      g_hash_table_add (self->function_set, own);
      g_ptr_array_add (self->functions, own);
    }
  return own;
}

const CapsymFunction *
capsym_module_copy_function (CapsymModule *self, const CapsymFunction *function)
{
  CapsymFunction wanted = *function;

  wanted.name = capsym_name_clean (function->name, self->strings);
  wanted.static_in = capsym_module_intern (self, function->static_in);
  return capsym_module_share_function (self, wanted);
}

void
capsym_module_rename_function (CapsymModule *self, const CapsymFunction *function, const char *name)
{
  CapsymFunction *own = self->functions->pdata[function->index];

  g_hash_table_remove (self->function_set, own);
  own->name = capsym_name_clean (name, self->strings);
  g_hash_table_add (self->function_set, own);
}

const CapsymFunction *
capsym_module_add_function (CapsymModule *self, const char *name, guint64 offset, guint64 size,
                            guint64 vaddr)
{
  return capsym_module_copy_function (self, &(CapsymFunction){ .name = name,
                                                               .offset = offset,
                                                               .size = size,
                                                               .vaddr = vaddr,
                                                               .is_named = *name != '\0' });
}

const CapsymFunction *
capsym_module_add_placeholder (CapsymModule *self, guint64 offset, guint64 size, guint64 vaddr)
{
  const char *name = capsym_module_get_name (self);

  /* Without a file or a load address, a number would mean nothing to anyone. */
  if (self->kind == CAPSYM_MODULE_KERNEL
      || (self->kind == CAPSYM_MODULE_GUEST && g_str_equal (name, CAPSYM_GUEST_PATH)))
    return capsym_module_copy_function (self,
                                        &(CapsymFunction){ .name = CAPSYM_KERNEL_PLACEHOLDER });
  if (self->kind == CAPSYM_MODULE_UNKNOWN || self->kind == CAPSYM_MODULE_JIT
      || self->kind == CAPSYM_MODULE_DATA || g_str_equal (name, CAPSYM_GUEST_USER_PATH))
    return capsym_module_copy_function (self,
                                        &(CapsymFunction){ .name = CAPSYM_UNKNOWN_PLACEHOLDER });

  const int bracketed = name[0] == '[' && g_str_has_suffix (name, "]");
  g_autofree char *text
      = g_strdup_printf ("%.*s+0x%" G_GINT64_MODIFIER "x", (int)strlen (name) - 2 * bracketed,
                         name + bracketed, vaddr);
  return capsym_module_copy_function (
      self, &(CapsymFunction){ .name = text, .offset = offset, .size = size, .vaddr = vaddr });
}

const CapsymLine *
capsym_module_share_line (CapsymModule *self, CapsymLine wanted)
{
  wanted.index = self->lines->len;

  CapsymLine *own = g_hash_table_lookup (self->line_set, &wanted);
  if (own == NULL)
    {
      own = g_memdup2 (&wanted, sizeof wanted);
      g_hash_table_add (self->line_set, own);
      g_ptr_array_add (self->lines, own);
    }
  return own;
}

const CapsymLine *
capsym_module_add_line (CapsymModule *self, const char *inlined, const char *file, guint32 line,
                        const CapsymLine *caller, guint32 start_line)
{
  const char *name
      = caller != NULL ? capsym_name_clean (inlined != NULL ? inlined : "", self->strings) : NULL;
  return capsym_module_share_line (
      self, (CapsymLine){ name, capsym_module_intern (self, file), line, caller, start_line });
}

const CapsymLine *
capsym_module_copy_line (CapsymModule *self, const CapsymLine *line)
{
  if (line == NULL)
    return NULL;

  CapsymLine wanted = *line;

  wanted.caller = capsym_module_copy_line (self, line->caller);
  wanted.inlined = line->inlined != NULL ? capsym_name_clean (line->inlined, self->strings) : NULL;
  wanted.file = capsym_module_intern (self, line->file);
  wanted.callee = line->callee != NULL ? capsym_module_copy_function (self, line->callee) : NULL;
  return capsym_module_share_line (self, wanted);
}

/* The code between two sampled offsets of a function is of that function too. It may be of any
 * line, so ranges with lines are joined only where they touch. */
void
capsym_module_join_ranges (CapsymModule *self)
{
  GArray *ranges = self->ranges;
  CapsymOffsetRange *all = (CapsymOffsetRange *)ranges->data;
  guint n_kept = 0;

  for (guint i = 0; i < ranges->len; i++)
    {
      CapsymOffsetRange *last = n_kept > 0 ? &all[n_kept - 1] : NULL;
      if (last != NULL && last->function == all[i].function && last->line == all[i].line
          && (last->line == NULL || last->last + 1 == all[i].start))
        last->last = all[i].last;
      else
        all[n_kept++] = all[i];
    }
  g_array_set_size (ranges, n_kept);
}

const CapsymOffsetRange *
capsym_module_find_range (const CapsymModule *self, guint64 offset)
{
  const CapsymOffsetRange *range = capsym_array_find_floor (self->ranges, offset);
  return range != NULL && offset <= range->last ? range : NULL;
}

const char *
capsym_module_get_name (const CapsymModule *self)
{
  return *self->path == '[' ? self->path : capsym_path_get_name (self->path);
}

const char *
capsym_module_kind_get_keyword (CapsymModuleKind kind)
{
  return kind_keywords[kind];
}

CapsymModuleKind
capsym_module_kind_from_keyword (const char *keyword)
{
  for (guint kind = 0; kind < CAPSYM_N_MODULE_KINDS; kind++)
    if (g_strcmp0 (keyword, kind_keywords[kind]) == 0)
      return kind;
  return CAPSYM_MODULE_UNKNOWN;
}

void
capsym_name_join (GString *joined, guint index, const char *name)
{
  if (index <= CAPSYM_MAX_JOINED_NAMES)
    g_string_append_printf (joined, "%s%s", index > 0 ? CAPSYM_NAME_SEPARATOR : "",
                            index < CAPSYM_MAX_JOINED_NAMES ? name : ELLIPSIS);
}

/* A caller that may itself be another function may have called another one too. */
gboolean
capsym_call_tells (const CapsymFunction *caller, const CapsymFunction *callee,
                   const CapsymFunction *folded)
{
  return callee != NULL && callee->module == folded->module && callee->offset == folded->offset
         && callee->size == folded->size && !capsym_name_is_joined (caller->name);
}

gboolean
capsym_callee_has_lines_of (const CapsymFunction *callee, const CapsymFunction *folded)
{
  return g_str_has_prefix (folded->name, callee->name)
         && g_str_has_prefix (folded->name + strlen (callee->name), CAPSYM_NAME_SEPARATOR);
}

gboolean
capsym_name_is_placeholder (const char *name)
{
  const char *offset = g_strrstr (name, "+0x");

  return g_str_equal (name, CAPSYM_KERNEL_PLACEHOLDER)
         || g_str_equal (name, CAPSYM_UNKNOWN_PLACEHOLDER)
         || g_ascii_strncasecmp (name, "In file ", strlen ("In file ")) == 0
         || (offset != NULL && offset[3] != '\0'
             && offset[3 + strspn (offset + 3, "0123456789abcdef")] == '\0');
}

gboolean
capsym_name_matches (const char *name, const char *given)
{
  /* GLib's patterns must be UTF-8, and names are spelled that way too. */
  g_autofree char *spelled
      = capsym_text_is_printable (given) ? NULL : capsym_text_dup_printable (given);
  const char *wanted = spelled != NULL ? spelled : given;

  if (g_str_has_prefix (name, wanted)
      && (name[strlen (wanted)] == '\0' || name[strlen (wanted)] == '('
          || g_str_has_prefix (name + strlen (wanted), " (")))
    return TRUE;
  return strpbrk (wanted, "*?") != NULL && g_pattern_match_simple (wanted, name);
}
