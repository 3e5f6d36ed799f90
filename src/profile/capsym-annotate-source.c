/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The view of source: all lines of the function, and below each the sampled lines of the calls that
 * were inlined there. */
#include "profile/capsym-annotator-private.h"

typedef struct
{
  CapsymLine line; /* without a caller; `inlined` is NULL in the function itself */
  CapsymGroupWeight weight;
  GTree *children; /* a set of Node */
} Node;

/* The lines of one function in one file are together, in their order. */
static int
compare_functions (const CapsymLine *left, const CapsymLine *right)
{
  int order = g_strcmp0 (left->inlined, right->inlined);

  if (order == 0)
    order = g_strcmp0 (left->file, right->file);
  return order != 0 ? order : CAPSYM_COMPARE (left->start_line, right->start_line);
}

static int
compare_nodes (gconstpointer a, gconstpointer b, gpointer unused)
{
  const CapsymLine *left = &((const Node *)a)->line, *right = &((const Node *)b)->line;
  const int order = compare_functions (left, right);

  return order != 0 ? order : CAPSYM_COMPARE (left->line, right->line);
}

static void
free_node (gpointer node)
{
  g_tree_unref (((Node *)node)->children);
  g_free (node);
}

static GTree *
new_nodes (void)
{
  return g_tree_new_full (compare_nodes, NULL, NULL, free_node);
}

static Node *
find_node (GTree *nodes, const CapsymLine *line, gboolean is_inlined)
{
  Node wanted = { 0 };

  if (line != NULL)
    wanted.line = (CapsymLine){ is_inlined ? line->inlined : NULL, line->file, line->line, NULL,
                                line->start_line };

  Node *node = g_tree_lookup (nodes, &wanted);

  if (node == NULL)
    {
      wanted.children = new_nodes ();
      node = g_memdup2 (&wanted, sizeof wanted);
      g_tree_insert (nodes, node, node);
    }
  return node;
}

/* Counts @hit from its line in the function down to @line, and returns that line's node. The depth
 * of inlined calls is limited, and so is this recursion. */
static Node *
count_line (const CapsymAnnotator *self, GTree *own_lines, const CapsymHit *hit,
            const CapsymLine *line)
{
  const gboolean is_inlined = line != hit->own_line;
  Node *node = find_node (is_inlined ? count_line (self, own_lines, hit, line->caller)->children
                                     : own_lines,
                          line, is_inlined);

  capsym_annotator_count (self, &node->weight, hit, line == hit->location->line);
  return node;
}

static void
add_node (CapsymAnnotator *self, const Node *node, guint depth)
{
  const CapsymLine *line = &node->line;
  const char *text
      = capsym_source_text_get_line (capsym_annotator_find_text (self, line->file), line->line);

  capsym_annotator_add_row (self, depth > 0 ? line->inlined : self->name, line, text, &node->weight)
      ->depth
      = depth;
  for (GTreeNode *at = g_tree_node_first (node->children); at != NULL; at = g_tree_node_next (at))
    add_node (self, g_tree_node_value (at), depth + 1);
}

/* Adds the lines that have no samples, from @first up to @end or to where the text stops. */
static void
add_quiet_lines (CapsymAnnotator *self, const char *file, guint64 first, guint64 end)
{
  const CapsymSourceText *source = capsym_annotator_find_text (self, file);
  const char *text;

  for (guint64 number = first;
       number < end && (text = capsym_source_text_get_line (source, number)) != NULL; number++)
    capsym_annotator_add_row (self, self->name, &(CapsymLine){ .file = file, .line = number }, text,
                              NULL);
}

static const CapsymLine *
get_line (GTreeNode *at)
{
  return &((const Node *)g_tree_node_value (at))->line;
}

/* Adds the nodes from @at on that are of one function in one file. Returns the next, or NULL. */
static GTreeNode *
add_function (CapsymAnnotator *self, GTreeNode *at)
{
  const CapsymLine *head = get_line (at);
  const CapsymSourceText *source = capsym_annotator_find_text (self, head->file);
  guint32 first = 0, last = 0;
  GTreeNode *end = at;

  for (; end != NULL && compare_functions (head, get_line (end)) == 0; end = g_tree_node_next (end))
    {
      last = get_line (end)->line;
      first = first != 0 ? first : last;
    }
  capsym_source_text_widen (source, head->start_line, &first, &last);

  guint64 next = first;

  for (; at != end; at = g_tree_node_next (at))
    {
      add_quiet_lines (self, head->file, next, get_line (at)->line);
      add_node (self, g_tree_node_value (at), 0);
      next = MAX (next, (guint64)get_line (at)->line + 1);
    }
  add_quiet_lines (self, head->file, next, (guint64)last + 1);
  if (source == NULL && head->file != NULL)
    capsym_annotator_warn (self,
                           _ ("The source file “%s” is not embedded in the capture; give its "
                              "folder with --source-dir, or record with --embed source"),
                           head->file);
  return end;
}

void
capsym_annotator_list_source (CapsymAnnotator *self)
{
  g_autoptr (GTree) own_lines = new_nodes ();
  gboolean has_lines = FALSE;

  for (guint i = 0; i < self->hits->len; i++)
    {
      const CapsymHit *hit = &g_array_index (self->hits, CapsymHit, i);

      count_line (self, own_lines, hit, hit->location->line);
      has_lines |= hit->own_line != NULL;
    }
  for (GTreeNode *at = g_tree_node_first (own_lines); at != NULL;)
    at = add_function (self, at);
  if (!has_lines)
    capsym_annotator_warn (self,
                           _ ("%s has no source lines; build it with debug information (-g), or "
                              "use --asm to see its samples by address"),
                           self->name);
}
