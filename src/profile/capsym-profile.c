#include "profile/capsym-profile-private.h"

#include "base/capsym-text-private.h"
#include "profile/capsym-entry-private.h"

#include "profile/capsym-lookup-private.h"
#include "profile/capsym-module-info-private.h"
#include "profile/capsym-shares-private.h"
#include "profile/capsym-tree-private.h"

G_DEFINE_FINAL_TYPE (CapsymProfile, capsym_profile, G_TYPE_OBJECT)

static void
capsym_profile_init (CapsymProfile *self)
{
}

static void
capsym_profile_finalize (GObject *object)
{
  CapsymProfile *self = CAPSYM_PROFILE (object);

  g_free (self->function_entries);
  g_free (self->task_entries);
  g_clear_pointer (&self->entries, g_ptr_array_unref);
  g_clear_pointer (&self->tree, g_array_unref);
  g_clear_pointer (&self->stacks, capsym_stacks_free);
  g_clear_pointer (&self->reader, capsym_stack_reader_free);
  g_clear_object (&self->filter);
  G_OBJECT_CLASS (capsym_profile_parent_class)->finalize (object);
}

static void
capsym_profile_class_init (CapsymProfileClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_profile_finalize;
}

static GPtrArray *
list_entries (const CapsymStacks *stacks, const GArray *shares)
{
  GPtrArray *entries = g_ptr_array_new_full (shares->len, g_object_unref);

  for (guint i = 0; i < shares->len; i++)
    {
      const CapsymGroupWeight *share = &g_array_index (shares, CapsymGroupWeight, i);
      const CapsymProfileFunction *function = capsym_stacks_get_function (stacks, share->group);
      g_ptr_array_add (entries, capsym_entry_new (function->name, function->module,
                                                  share->self_weight, share->total_weight));
    }
  return entries;
}

static CapsymEntry *
add_process_entry (CapsymProfile *self, const char *name, const CapsymNode *node)
{
  CapsymEntry *entry = capsym_entry_new (name, NULL, node->self_weight, node->total_weight);
  g_ptr_array_add (self->entries, entry);
  return entry;
}

static void
make_entries (CapsymProfile *self)
{
  const CapsymStacks *stacks = self->stacks;
  g_autoptr (GArray) shares = capsym_shares_new (stacks, NULL, stacks->functions->len);

  self->entries = list_entries (stacks, shares);
  self->n_functions = shares->len;
  self->function_entries = g_new0 (CapsymEntry *, stacks->functions->len);
  for (guint i = 0; i < shares->len; i++)
    self->function_entries[g_array_index (shares, CapsymGroupWeight, i).group]
        = self->entries->pdata[i];

  self->root = add_process_entry (self, _ ("all"), capsym_tree_get (self->tree, 0));
  self->task_entries = g_new0 (CapsymEntry *, stacks->tasks->len);
  for (guint i = capsym_tree_get_first_child (self->tree, 0); i != 0;
       i = capsym_tree_get (self->tree, i)->next_sibling)
    {
      const CapsymNode *node = capsym_tree_get (self->tree, i);
      self->task_entries[node->item] = add_process_entry (
          self, capsym_stacks_get_task (stacks, node->item)->process_name, node);
    }
}

CapsymProfile *
capsym_profile_new (CapsymCapture *capture, CapsymFilter *filter, GCancellable *cancellable,
                    GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (capture), NULL);
  g_return_val_if_fail (filter == NULL || CAPSYM_IS_FILTER (filter), NULL);

  g_autoptr (CapsymProfile) self = g_object_new (CAPSYM_TYPE_PROFILE, NULL);
  self->filter = filter != NULL ? capsym_filter_copy (filter) : capsym_filter_new ();
  self->reader = capsym_stack_reader_new (capture);
  self->stacks = capsym_stacks_new (self->reader, self->filter,
                                    CAPSYM_KEEP_MODULE | CAPSYM_KEEP_PROCESS, cancellable, error);
  if (self->stacks == NULL)
    return NULL;
  self->tree = capsym_tree_new (self->stacks, 0);
  make_entries (self);
  return g_steal_pointer (&self);
}

gboolean
capsym_profile_has_symbols (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), FALSE);
  return capsym_symbolizer_is_bundled (self->reader->names);
}

CapsymWeight
capsym_profile_get_weight (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), CAPSYM_WEIGHT_SAMPLES);
  return self->stacks->weight;
}

guint
capsym_profile_get_node_parent (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && node < self->tree->len, 0);
  return capsym_tree_get (self->tree, node)->parent;
}

guint
capsym_profile_get_node_first_child (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && node < self->tree->len, 0);
  return capsym_tree_get_first_child (self->tree, node);
}

guint
capsym_profile_get_node_next_sibling (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && node < self->tree->len, 0);
  return capsym_tree_get (self->tree, node)->next_sibling;
}

guint64
capsym_profile_get_node_self (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && node < self->tree->len, 0);
  return capsym_tree_get (self->tree, node)->self_weight;
}

guint64
capsym_profile_get_node_total (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && node < self->tree->len, 0);
  return capsym_tree_get (self->tree, node)->total_weight;
}

CapsymEntry *
capsym_profile_get_node_entry (CapsymProfile *self, guint node)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && node < self->tree->len, NULL);

  const CapsymNode *found = capsym_tree_get (self->tree, node);
  return found->depth == 0   ? self->root
         : found->depth == 1 ? self->task_entries[found->item]
                             : self->function_entries[found->item];
}

GPtrArray *
capsym_profile_list_functions (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  GPtrArray *functions = g_ptr_array_new_full (self->n_functions, g_object_unref);
  for (guint i = 0; i < self->n_functions; i++)
    g_ptr_array_add (functions, g_object_ref (self->entries->pdata[i]));
  return functions;
}

static GPtrArray *
list_calls (CapsymProfile *self, const CapsymEntry *function, gboolean callers)
{
  for (guint i = 0; i < self->stacks->functions->len; i++)
    {
      const CapsymEntry *entry = self->function_entries[i];
      if (entry != NULL && g_str_equal (entry->name, function->name)
          && g_str_equal (entry->module, function->module))
        {
          g_autoptr (GArray) shares = capsym_shares_new_of_calls (self->stacks, i, callers);
          return list_entries (self->stacks, shares);
        }
    }
  return g_ptr_array_new_with_free_func (g_object_unref);
}

GPtrArray *
capsym_profile_list_callers (CapsymProfile *self, CapsymEntry *function)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && CAPSYM_IS_ENTRY (function), NULL);
  return list_calls (self, function, TRUE);
}

GPtrArray *
capsym_profile_list_callees (CapsymProfile *self, CapsymEntry *function)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && CAPSYM_IS_ENTRY (function), NULL);
  return list_calls (self, function, FALSE);
}

static void
add_inline_chain (GPtrArray *entries, const CapsymAddressMatch *match)
{
  const CapsymLine *line = match->line;

  do
    {
      CapsymEntry *entry = capsym_entry_new (capsym_line_get_name (line, match->function),
                                             match->function->module, 0, 0);

      entry->file
          = line != NULL && line->file != NULL ? capsym_text_dup_printable (line->file) : NULL;
      entry->line = line != NULL ? line->line : 0;
      g_ptr_array_add (entries, entry);
    }
  while (line != NULL && (line = line->caller) != NULL);
}

GPtrArray *
capsym_profile_lookup (CapsymProfile *self, gint32 pid, guint64 address, gint64 time_ns)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  const gint64 time = capsym_time_add (self->reader->capture->begin_time, time_ns);
  g_autoptr (GArray) matches = capsym_lookup_address (self->reader, &pid, address);
  GPtrArray *entries = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = matches->len; i-- > 0 && entries->len == 0;)
    {
      const CapsymAddressMatch *match = &g_array_index (matches, CapsymAddressMatch, i);
      if (time_ns < 0 || (time >= match->from && time <= match->until))
        add_inline_chain (entries, match);
    }
  return entries;
}

GPtrArray *
capsym_profile_list_modules (CapsymProfile *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  g_auto (CapsymModuleStats) stats = { 0 };
  if (!capsym_module_stats_count (&stats, self->reader, cancellable, error))
    return NULL;

  GPtrArray *modules = g_ptr_array_new_full (stats.modules->len, g_object_unref);
  for (guint i = 0; i < stats.modules->len; i++)
    g_ptr_array_add (modules,
                     capsym_module_info_new (&g_array_index (stats.modules, CapsymModuleCount, i)));
  return modules;
}
