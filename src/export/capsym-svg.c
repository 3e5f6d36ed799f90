/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The flame graph of one capture, coloured by the kind of code. */
#include "export/capsym-export-events-private.h"

#include "base/capsym-text-private.h"
#include "export/capsym-flame-graph-private.h"
#include "profile/capsym-entry-private.h"
#include "profile/capsym-tree-private.h"

typedef struct
{
  const char *keyword;
  const char *label;
  guint8 from[3]; /* each name gets a colour between these two */
  guint8 to[3];
} Palette;

static const Palette palettes[] = {
  [CAPSYM_KIND_UNKNOWN] = { "unknown", N_ ("unknown code"), { 190, 182, 172 }, { 190, 182, 172 } },
  [CAPSYM_KIND_USER] = { "user", N_ ("user"), { 246, 130, 84 }, { 252, 208, 96 } },
  [CAPSYM_KIND_JIT] = { "jit", N_ ("JIT"), { 104, 196, 120 }, { 176, 226, 132 } },
  [CAPSYM_KIND_KERNEL] = { "kernel", N_ ("kernel"), { 112, 168, 238 }, { 160, 212, 244 } },
  [CAPSYM_KIND_PROCESS] = { "process", N_ ("process"), { 220, 220, 226 }, { 220, 220, 226 } },
};

typedef struct
{
  const CapsymStacks *stacks;
  const GArray *tree;
} Picture;

static CapsymFlameFrame
describe (const CapsymFlameNode *drawn, gpointer data)
{
  const Picture *picture = data;
  const CapsymStacks *stacks = picture->stacks;
  const CapsymNode *node = capsym_tree_get (picture->tree, drawn->item);
  const CapsymProfileFunction *function
      = node->depth > 1 ? capsym_stacks_get_function (stacks, node->item) : NULL;
  const char *name = function != NULL   ? function->name
                     : node->depth == 1 ? capsym_stacks_get_task (stacks, node->item)->process_name
                                        : _ ("all");
  const Palette *palette = &palettes[function != NULL ? capsym_kind_of_module (function->module)
                                                      : CAPSYM_KIND_PROCESS];
  g_autofree char *amount = capsym_metric_dup_amount (&stacks->metric, node->total_weight);

  return (CapsymFlameFrame){
    g_strdup (name),
    function != NULL ? capsym_text_dup_printable (capsym_module_get_name (function->module)) : NULL,
    g_strdup_printf ("%s, %.2f%%", amount,
                     100 * ((double)node->total_weight / (double)MAX (stacks->total, 1))),
    palette->keyword,
    capsym_colour_mix (palette->from, palette->to, g_str_hash (name) * 2654435761U >> 24),
  };
}

static void
fill_legend (CapsymLegendItem *legend, const CapsymStacks *stacks)
{
  guint present = 0;

  for (guint i = 0; i < stacks->functions->len; i++)
    present |= 1U << capsym_kind_of_module (capsym_stacks_get_function (stacks, i)->module);
  for (guint i = 1; i <= G_N_ELEMENTS (palettes); i++)
    if (present & 1U << i % G_N_ELEMENTS (palettes))
      {
        const Palette *palette = &palettes[i % G_N_ELEMENTS (palettes)];

        *legend++ = (CapsymLegendItem){ _ (palette->label),
                                        capsym_colour_mix (palette->from, palette->to, 128) };
      }
}

/* Such as "120 samples, 2.5% in cut stacks". */
static char *
dup_heading_amount (const CapsymStacks *stacks)
{
  const guint64 cut = stacks->ends.by_end[CAPSYM_STACK_END_CUT];
  g_autofree char *amount = capsym_metric_dup_amount (&stacks->metric, stacks->total);

  if (cut == 0)
    return g_steal_pointer (&amount);
  /* Translators: such as “12 samples”, and a percentage */
  return g_strdup_printf (_ ("%s, %.1f%% in cut stacks"), amount,
                          100 * (double)cut / (double)stacks->total);
}

gboolean
capsym_write_svg (CapsymExport *export, GError **error)
{
  const CapsymStacks *stacks = export->stacks;
  g_autoptr (GArray) tree = capsym_tree_new (stacks, stacks->total / CAPSYM_FLAME_FINEST_PART);
  g_autofree char *name
      = capsym_text_dup_printable (capsym_path_get_name (export->symbolizer->capture->path));
  g_autofree char *amount = dup_heading_amount (stacks);
  g_autoptr (GPtrArray) description = capsym_export_list_description (export);
  CapsymLegendItem legend[G_N_ELEMENTS (palettes) + 1] = { 0 };
  g_autoptr (GArray) nodes = g_array_sized_new (FALSE, FALSE, sizeof (CapsymFlameNode), tree->len);

  fill_legend (legend, stacks);
  for (guint i = 0; i < tree->len; i++)
    {
      const CapsymNode *node = capsym_tree_get (tree, i);

      g_array_append_vals (
          nodes, &(CapsymFlameNode){ node->parent, i, node->self_weight, node->total_weight }, 1);
    }
  return capsym_flame_graph_write (export->file,
                                   &(CapsymFlameHead){ name, amount, legend, description }, nodes,
                                   describe, &(Picture){ stacks, tree }, error);
}
