/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The bytes of functions, the line of each byte, and the names of what they call. A recorder needs
 * no disassembler for that: whatever looks like a call is taken for one, and it gets a name only if
 * a function starts exactly at its target. */
#include "resolve/embed/capsym-embed-module-private.h"

#include "base/capsym-sort-private.h"
#include "resolve/capsym-demangle-task-private.h"
#include "resolve/elf/capsym-elf-module-private.h"
#include "resolve/elf/capsym-elf-relocations-private.h"

#define X86_CALL 0xe8
#define X86_JUMP 0xe9
#define X86_SHORT_JUMP 0xeb

typedef struct
{
  guint64 vaddr;
  gboolean is_pointer; /* the callee's address is read from there */
} Target;

static gboolean
find_x86_target (CapsymCursor code, guint64 vaddr, Target *target)
{
  const gsize size = code.left;
  const guint8 first = capsym_cursor_u8 (&code);
  const guint8 second = first == 0x0f || first == 0xff ? capsym_cursor_u8 (&code) : 0;
  const gboolean is_short = first == X86_SHORT_JUMP || (first & 0xf0) == 0x70;
  const gboolean is_branch = first == 0x0f && (second & 0xf0) == 0x80;
  const gint64 distance
      = is_short ? (gint8)capsym_cursor_u8 (&code) : (gint32)capsym_cursor_u32 (&code);

  *target = (Target){ vaddr + (size - code.left) + distance,
                      first == 0xff && (second == 0x15 || second == 0x25) };
  return !code.overrun
         && (first == X86_CALL || first == X86_JUMP || is_short || is_branch || target->is_pointer);
}

/* B and BL. */
static gboolean
find_arm64_target (CapsymCursor code, guint64 vaddr, Target *target)
{
  const guint32 word = capsym_cursor_u32 (&code);

  *target = (Target){ vaddr + ((gint32)(word << 6) >> 4) };
  return vaddr % 4 == 0 && (word >> 26 & 0x1f) == 5;
}

static GBytes *
read_function (const CapsymElf *elf, const CapsymFunction *function)
{
  return capsym_file_read_part (elf->file, function->offset, function->size);
}

static GArray *
list_targets (const CapsymElf *elf, const CapsymFunction *function)
{
  GArray *targets = g_array_new (FALSE, FALSE, sizeof (Target));
  g_autoptr (GBytes) bytes = read_function (elf, function);
  CapsymCursor code = capsym_cursor_for_bytes (bytes, G_BYTE_ORDER != G_LITTLE_ENDIAN);
  const guint machine = elf->header.e_machine;
  Target target;

  for (guint64 vaddr = function->vaddr; code.left > 0; vaddr++, capsym_cursor_u8 (&code))
    if ((machine == EM_AARCH64 ? find_arm64_target (code, vaddr, &target)
                               : (machine == EM_X86_64 || machine == EM_386)
                                     && find_x86_target (code, vaddr, &target))
        && target.vaddr - function->vaddr >= function->size)
      g_array_append_val (targets, target);
  return targets;
}

/* The address of the callee in this file, or 0. */
static guint64
get_callee (CapsymRelocations *relocations, const Target *target)
{
  return target->is_pointer ? capsym_relocations_get_pointer (relocations, target->vaddr)
                            : target->vaddr;
}

/* Code lies in one segment as a rule. Elsewhere this is another address, whose name is not used. */
static guint64
get_offset (const CapsymFunction *caller, guint64 vaddr)
{
  return vaddr - caller->vaddr + caller->offset;
}

static void
add_offsets (GArray *offsets, const CapsymEmbedModule *self, CapsymRelocations *relocations,
             const CapsymFunction *function)
{
  g_autoptr (GArray) targets = list_targets (self->files.code, function);

  for (guint64 i = 0; i < function->size; i++)
    g_array_append_vals (offsets, &(guint64){ function->offset + i }, 1);
  for (guint i = 0; i < targets->len; i++)
    g_array_append_vals (
        offsets,
        &(guint64){
            get_offset (function, get_callee (relocations, &g_array_index (targets, Target, i))) },
        1);
}

static void
add_ranges (const CapsymEmbedModule *self)
{
  g_autoptr (CapsymRelocations) relocations = capsym_relocations_new (self->files.code);
  g_autoptr (GArray) offsets = g_array_new (FALSE, FALSE, sizeof (guint64));

  for (guint i = 0; i < self->functions->len; i++)
    add_offsets (offsets, self, relocations,
                 ((const CapsymHotFunction *)self->functions->pdata[i])->function);
  g_array_sort (offsets, capsym_compare_keys);
  for (guint i = 0; i < offsets->len; i++)
    {
      const guint64 offset = g_array_index (offsets, guint64, i);

      if (i == 0 || offset != g_array_index (offsets, guint64, i - 1))
        g_array_append_vals (self->whole->ranges, &(CapsymOffsetRange){ offset, offset }, 1);
    }
}

gboolean
capsym_embed_module_resolve (CapsymEmbedModule *self)
{
  const CapsymResolverInputs *inputs = self->jobs->inputs;
  const CapsymModule *module = self->job->module;
  CapsymModuleFiles *files = &self->files;

  capsym_module_files_find (files, inputs->file_locator, self->job->source, module->ranges, NULL,
                            self->jobs->progress);
  if (files->code == NULL || files->archive.file != NULL
      || g_strcmp0 (files->build_id, module->build_id) != 0)
    return FALSE;

  /* Without lines from the DWARF, there is no source to embed. */
  if (!inputs->options->embeds_code && module->lines->len == 0)
    return FALSE;

  self->whole = capsym_module_new (module->kind, module->path);
  add_ranges (self);
  capsym_elf_name_module (&(CapsymResolveRequest){ self->whole, inputs->options,
                                                   self->jobs->progress, inputs,
                                                   self->job->source },
                          files);
  capsym_module_join_ranges (self->whole);
  return !capsym_module_files_have_changed (files);
}

static char *
dup_target_name (const CapsymEmbedModule *self, CapsymRelocations *relocations,
                 const CapsymFunction *caller, const Target *target, guint *n_timeouts)
{
  const char *symbol
      = target->is_pointer ? capsym_relocations_get_symbol (relocations, target->vaddr) : NULL;

  if (symbol != NULL)
    return self->jobs->inputs->options->demangle
               ? capsym_demangle_in_worker (self->jobs->inputs->workers, symbol, n_timeouts)
               : g_strdup (symbol);

  const guint64 vaddr = get_callee (relocations, target);
  const CapsymOffsetRange *range
      = capsym_module_find_range (self->whole, get_offset (caller, vaddr));

  return range != NULL && range->function != NULL && range->function->is_named
                 && range->function->vaddr == vaddr
             ? g_strdup (range->function->name)
             : NULL;
}

static void
copy_lines (CapsymModule *to, const CapsymModule *whole, const CapsymFunction *function)
{
  const CapsymFunction *own = capsym_module_copy_function (to, function);
  const guint64 last = function->offset + function->size - 1;
  const CapsymOffsetRange *range;

  for (guint64 offset = function->offset;
       offset <= last && (range = capsym_module_find_range (whole, offset)) != NULL;
       offset = range->last + 1)
    g_array_append_vals (to->ranges,
                         &(CapsymOffsetRange){ offset, MIN (range->last, last), own,
                                               capsym_module_copy_line (to, range->line) },
                         1);
}

void
capsym_embed_module_add_code (CapsymEmbedModule *self)
{
  g_autoptr (CapsymRelocations) relocations = capsym_relocations_new (self->files.code);
  guint n_timeouts = 0;

  for (guint i = 0; i < self->functions->len; i++)
    {
      CapsymHotFunction *hot = self->functions->pdata[i];
      g_autoptr (GBytes) bytes = read_function (self->files.code, hot->function);
      g_autoptr (GArray) targets = list_targets (self->files.code, hot->function);

      if (bytes == NULL || capsym_module_files_have_changed (&self->files))
        continue;

      g_autoptr (CapsymCodeExcerpt) excerpt = capsym_code_excerpt_new (bytes);

      copy_lines (capsym_code_excerpt_get_module (excerpt), self->whole, hot->function);
      for (guint n = 0; n < targets->len; n++)
        {
          const Target *target = &g_array_index (targets, Target, n);
          g_autofree char *name
              = dup_target_name (self, relocations, hot->function, target, &n_timeouts);

          if (name != NULL)
            capsym_code_excerpt_add_target (excerpt, target->vaddr, name);
        }
      hot->excerpts[CAPSYM_EXCERPT_CODE] = capsym_code_excerpt_to_bytes (excerpt, NULL);
    }
}
