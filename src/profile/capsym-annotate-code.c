/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The view of instructions. */
#include "profile/capsym-annotator-private.h"

#include "base/capsym-sort-private.h"
#include "profile/capsym-disassembler-private.h"
#include "profile/capsym-lookup-private.h"

typedef struct
{
  guint64 offset; /* in the module */
  char *text;     /* or NULL */
  const CapsymLine *line;
  CapsymGroupWeight weight;
} Instruction;

static void
clear_instruction (gpointer instruction)
{
  g_free (((Instruction *)instruction)->text);
}

static CapsymCodeExcerpt *
read_code (CapsymAnnotator *self, const CapsymFunction *function)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes
      = capsym_excerpt_read (self->capture, CAPSYM_EXCERPT_CODE, function, &error);
  g_autoptr (CapsymCodeExcerpt) code
      = bytes != NULL ? capsym_code_excerpt_parse (bytes, &error) : NULL;

  if (code != NULL && function->size > 0 && g_bytes_get_size (code->bytes) == function->size)
    return g_steal_pointer (&code);
  if (error != NULL)
    capsym_annotator_warn (self, "%s", error->message);
  else if (function->module->kind == CAPSYM_MODULE_USER)
    capsym_annotator_warn (
        self, _ ("The capture has no machine code for %s; record or bundle with --embed code"),
        function->name);
  else
    capsym_annotator_warn (
        self, _ ("Machine code can be embedded only for programs and libraries, not for %s"),
        function->name);
  return NULL;
}

static void
disassemble (CapsymAnnotator *self, const CapsymFunction *function, const CapsymCodeExcerpt *code,
             GArray *instructions)
{
  const char *architecture = function->module->architecture;
  g_autoptr (CapsymDisassembler) disassembler = capsym_disassembler_new (architecture);
  gsize size;
  const guint8 *bytes = g_bytes_get_data (code->bytes, &size);

  if (!capsym_disassembler_can_decode (disassembler))
    capsym_annotator_warn (
        self, _ ("This capsym has no disassembler for %s, so instructions are shown as bytes"),
        architecture != NULL ? architecture : "?");
  for (gsize at = 0; at < size;)
    {
      const CapsymInstruction decoded
          = capsym_disassembler_decode (disassembler, bytes + at, size - at, function->vaddr + at);
      const CapsymOffsetRange *range
          = capsym_module_find_range (capsym_code_excerpt_get_module (code), function->offset + at);
      const char *target
          = decoded.has_target ? g_hash_table_lookup (code->targets, &decoded.target) : NULL;
      const Instruction instruction
          = { function->offset + at,
              target != NULL ? g_strdup_printf ("%s <%s>", decoded.text, target)
                             : g_strdup (decoded.text),
              range != NULL ? range->line : NULL };

      g_array_append_val (instructions, instruction);
      at += decoded.size;
    }
}

/* Modules of one build may be several, and each has its own object for a function. */
static gboolean
is_same_function (const CapsymFunction *left, const CapsymFunction *right)
{
  return left->offset == right->offset && left->size == right->size;
}

static void
list_sampled (const CapsymAnnotator *self, const CapsymFunction *function, GArray *instructions)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_int64_hash, g_int64_equal);

  for (guint i = 0; i < self->hits->len; i++)
    {
      const CapsymLocation *location = g_array_index (self->hits, CapsymHit, i).location;

      if (is_same_function (location->function, function)
          && g_hash_table_add (seen, (gpointer)&location->offset))
        g_array_append_vals (instructions, &(Instruction){ location->offset, NULL, location->line },
                             1);
    }
  g_array_sort (instructions, capsym_compare_keys);
}

/* Whether @line is in code of the annotated function that was inlined into another. */
static gboolean
is_in_inlined_copy (const CapsymAnnotator *self, const CapsymLine *line)
{
  for (; line != NULL; line = line->caller)
    if (g_strcmp0 (line->inlined, self->name) == 0)
      return TRUE;
  return FALSE;
}

static void
add_rows (CapsymAnnotator *self, const CapsymFunction *function, const GArray *instructions,
          gboolean is_inlined)
{
  const CapsymLine *previous = NULL;

  for (guint i = 0; i < instructions->len; i++)
    {
      const Instruction *instruction = &g_array_index (instructions, Instruction, i);
      const CapsymLine *line = instruction->line;
      const char *name = capsym_line_get_name (line, function);
      guint depth = 0;

      if (is_inlined && instruction->weight.total_weight == 0 && !is_in_inlined_copy (self, line))
        continue;
      for (const CapsymLine *inner = line; inner != NULL && inner->caller != NULL;
           inner = inner->caller)
        depth++;
      if (line != NULL && line != previous)
        capsym_annotator_add_row (
            self, name, line,
            capsym_source_text_get_line (capsym_annotator_find_text (self, line->file), line->line),
            NULL)
            ->depth
            = depth;
      previous = line;

      CapsymAnnotationRow *row
          = capsym_annotator_add_row (self, name, line, instruction->text, &instruction->weight);

      row->depth = depth;
      row->is_instruction = TRUE;
      row->address = function->vaddr + (instruction->offset - function->offset);
    }
}

static void
add_function (CapsymAnnotator *self, const CapsymFunction *function)
{
  g_autoptr (CapsymCodeExcerpt) code = read_code (self, function);
  g_autoptr (GArray) instructions = g_array_new (FALSE, FALSE, sizeof (Instruction));
  gboolean is_inlined = TRUE, has_hits = FALSE;

  g_array_set_clear_func (instructions, clear_instruction);
  if (code != NULL)
    disassemble (self, function, code, instructions);
  else
    list_sampled (self, function, instructions);
  for (guint i = 0; i < self->hits->len; i++)
    {
      const CapsymHit *hit = &g_array_index (self->hits, CapsymHit, i);
      Instruction *instruction = is_same_function (hit->location->function, function)
                                     ? capsym_array_find_floor (instructions, hit->location->offset)
                                     : NULL;

      if (instruction == NULL)
        continue;
      capsym_annotator_count (self, &instruction->weight, hit, TRUE);
      is_inlined &= hit->own_line != NULL && hit->own_line->inlined != NULL;
      has_hits = TRUE;
    }
  if (has_hits)
    add_rows (self, function, instructions, is_inlined);
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE ((*(const CapsymFunction *const *)a)->offset,
                         (*(const CapsymFunction *const *)b)->offset);
}

void
capsym_annotator_list_instructions (CapsymAnnotator *self)
{
  /* The offsets of scripts and of generated code are no addresses. */
  if (self->module->kind == CAPSYM_MODULE_JIT)
    {
      capsym_annotator_warn (
          self, _ ("Machine code can be embedded only for programs and libraries, not for %s"),
          self->name);
      capsym_annotator_list_source (self);
      return;
    }

  g_ptr_array_sort (self->functions, compare_offsets);
  for (guint i = 0; i < self->functions->len; i++)
    if (i == 0 || !is_same_function (self->functions->pdata[i - 1], self->functions->pdata[i]))
      add_function (self, self->functions->pdata[i]);
}
