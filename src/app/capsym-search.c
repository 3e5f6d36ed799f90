/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-search-private.h"

struct _CapsymQuery
{
  char *text;
  GRegex *regex; /* NULL for a text such as `operator[`, which is still found as it is */
};

CapsymQuery *
capsym_query_new (const char *text)
{
  const gboolean is_plain = strpbrk (text, "\\^$.|?*+([{") == NULL;
  const CapsymQuery self
      = { g_strdup (text), is_plain ? NULL : g_regex_new (text, G_REGEX_CASELESS, 0, NULL) };

  return g_memdup2 (&self, sizeof self);
}

void
capsym_query_free (CapsymQuery *self)
{
  g_clear_pointer (&self->regex, g_regex_unref);
  g_free (self->text);
  g_free (self);
}

gboolean
capsym_query_matches (const CapsymQuery *self, const char *name)
{
  return strcasestr (name, self->text) != NULL
         || (self->regex != NULL && g_regex_match (self->regex, name, 0, NULL));
}

void
capsym_matches_free (gpointer data)
{
  CapsymMatches *self = data;

  g_hash_table_unref (self->entries);
  g_array_unref (self->nodes);
  g_free (self);
}

/* The node that follows the subtree of @node in depth-first order, or 0. */
static guint
skip_subtree (CapsymProfile *profile, guint node)
{
  while (node != 0 && capsym_profile_get_node_next_sibling (profile, node) == 0)
    node = capsym_profile_get_node_parent (profile, node);
  return node != 0 ? capsym_profile_get_node_next_sibling (profile, node) : 0;
}

static int
compare_weights (gconstpointer a, gconstpointer b, gpointer profile)
{
  return CAPSYM_COMPARE (capsym_profile_get_node_total (profile, *(const guint *)b),
                         capsym_profile_get_node_total (profile, *(const guint *)a));
}

static void
add_if_matching (CapsymMatches *self, const CapsymQuery *query, CapsymEntry *entry)
{
  if (capsym_query_matches (query, capsym_entry_get_name (entry)))
    g_hash_table_add (self->entries, entry);
}

gpointer
capsym_search_tree (const CapsymWorkInput *input, GCancellable *cancellable, GError **error)
{
  CapsymProfile *profile = input->profile;
  g_autoptr (CapsymQuery) query = capsym_query_new (input->text);
  g_autoptr (GPtrArray) functions = capsym_profile_list_functions (profile);
  CapsymMatches *self = g_new0 (CapsymMatches, 1);
  const guint first_process = capsym_profile_get_node_first_child (profile, 0);

  self->entries = g_hash_table_new (NULL, NULL);
  self->nodes = g_array_new (FALSE, FALSE, sizeof (guint));
  for (guint i = 0; i < functions->len && !g_cancellable_is_cancelled (cancellable); i++)
    add_if_matching (self, query, functions->pdata[i]);
  for (guint node = first_process; node != 0;
       node = capsym_profile_get_node_next_sibling (profile, node))
    add_if_matching (self, query, capsym_profile_get_node_entry (profile, node));

  for (guint node = first_process; node != 0 && !g_cancellable_is_cancelled (cancellable);)
    {
      const gboolean is_match
          = g_hash_table_contains (self->entries, capsym_profile_get_node_entry (profile, node));
      const guint child = is_match ? 0 : capsym_profile_get_node_first_child (profile, node);

      if (is_match)
        g_array_append_val (self->nodes, node);
      node = child != 0 ? child : skip_subtree (profile, node);
    }

  g_autoptr (GPtrArray) entries = g_ptr_array_new ();
  g_autoptr (GList) keys = g_hash_table_get_keys (self->entries);

  for (const GList *key = keys; key != NULL; key = key->next)
    g_ptr_array_add (entries, key->data);
  self->weight = capsym_profile_sum_stacks (profile, entries);
  g_array_sort_with_data (self->nodes, compare_weights, profile);
  return self;
}
