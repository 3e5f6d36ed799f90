/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-profile-private.h"

#include "base/capsym-text-private.h"
#include "capture/capsym-capture-warnings-private.h"
#include "process/capsym-name-history-private.h"
#include "profile/capsym-entry-private.h"
#include "profile/capsym-lookup-private.h"
#include "profile/capsym-module-info-private.h"
#include "profile/capsym-process-info-private.h"
#include "profile/capsym-totals-private.h"
#include "profile/capsym-wait-stack-private.h"

/* What the call tree needs. */
#define KEPT_DETAIL (CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_PROCESS)

G_DEFINE_FINAL_TYPE (CapsymProfile, capsym_profile, G_TYPE_OBJECT)

static void
capsym_profile_init (CapsymProfile *self)
{
}

static void
capsym_profile_finalize (GObject *object)
{
  CapsymProfile *self = CAPSYM_PROFILE (object);

  g_free (self->stack_ends);
  g_free (self->tree.function_entries);
  g_free (self->tree.task_entries);
  g_clear_pointer (&self->tree.functions, g_ptr_array_unref);
  g_clear_pointer (&self->tree.other_entries, g_ptr_array_unref);
  g_clear_pointer (&self->tree.nodes, g_array_unref);
  g_clear_pointer (&self->tree.stacks, capsym_stacks_free);
  g_clear_pointer (&self->kept, capsym_stacks_free);
  g_clear_pointer (&self->symbolizer, capsym_symbolizer_unref);
  g_clear_object (&self->filter);
  G_OBJECT_CLASS (capsym_profile_parent_class)->finalize (object);
}

static void
capsym_profile_class_init (CapsymProfileClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_profile_finalize;
}

static CapsymProfile *
create (CapsymSymbolizer *symbolizer, CapsymFilter *filter, GError **error)
{
  g_return_val_if_fail (filter == NULL || CAPSYM_IS_FILTER (filter), NULL);

  g_autoptr (CapsymProfile) self = g_object_new (CAPSYM_TYPE_PROFILE, NULL);

  self->symbolizer = capsym_symbolizer_ref (symbolizer);
  self->filter = filter != NULL ? capsym_filter_copy (filter) : capsym_filter_new ();
  return capsym_metric_init (&self->metric, self->filter, symbolizer->capture, error)
                 && capsym_filter_find_marks (self->filter, symbolizer->capture, error)
             ? g_steal_pointer (&self)
             : NULL;
}

CapsymProfile *
capsym_profile_open (CapsymCapture *capture, CapsymFilter *filter, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (capture), NULL);

  g_autoptr (CapsymSymbolizer) symbolizer = capsym_symbolizer_new (capture);

  return create (symbolizer, filter, error);
}

CapsymProfile *
capsym_profile_refilter (CapsymProfile *self, CapsymFilter *filter, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  CapsymProfile *other = create (self->symbolizer, filter, error);

  if (other != NULL && self->kept != NULL && other->metric.event == self->metric.event
      && other->metric.weight == self->metric.weight
      && capsym_filter_shows_same_frames (other->filter, self->filter))
    other->kept = capsym_stacks_share (self->kept);
  return other;
}

gboolean
capsym_profile_keep_samples (CapsymProfile *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), FALSE);

  g_autoptr (CapsymFilter) filter = capsym_filter_copy_for_all_samples (self->filter);

  if (self->kept != NULL)
    return TRUE;
  self->kept = capsym_stacks_new (self->symbolizer, filter, KEPT_DETAIL | CAPSYM_DETAIL_SAMPLES,
                                  cancellable, error);
  if (self->kept != NULL)
    capsym_stacks_compact (self->kept);
  return self->kept != NULL;
}

gboolean
capsym_profile_has_symbols (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), FALSE);
  return capsym_symbolizer_is_bundled (self->symbolizer);
}

CapsymWeight
capsym_profile_get_weight (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), CAPSYM_WEIGHT_SAMPLES);
  return self->metric.weight;
}

CapsymEvent *
capsym_profile_get_event (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);
  return self->metric.event;
}

CapsymCapture *
capsym_profile_get_capture (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);
  return self->symbolizer->capture;
}

GPtrArray *
capsym_profile_list_processes (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);
  return capsym_process_info_list (self->symbolizer);
}

char *
capsym_profile_format_weight (CapsymProfile *self, guint64 weight)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);
  return capsym_metric_dup_amount (&self->metric, weight);
}

char *
capsym_profile_dup_command_line (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  const char *command = self->symbolizer->capture->origin.command;

  return command != NULL ? capsym_text_dup_printable (command) : NULL;
}

char **
capsym_profile_dup_warnings (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  const CapsymSymbolizer *symbolizer = self->symbolizer;
  GPtrArray *warnings = capsym_capture_list_warnings (symbolizer->capture, self->metric.event);
  g_autofree char *shown = g_filename_display_name (symbolizer->capture->path);

  if (symbolizer->warning != NULL)
    g_ptr_array_add (warnings, g_strdup (symbolizer->warning));
  if (!capsym_symbolizer_is_bundled (symbolizer))
    g_ptr_array_add (
        warnings,
        g_strdup_printf (
            _ ("“%s” has no symbols; run “capsym bundle” on it, on the machine that recorded it"),
            shown));
  g_ptr_array_add (warnings, NULL);
  return (char **)g_ptr_array_free (warnings, FALSE);
}

CapsymStacks *
capsym_profile_read_stacks (CapsymProfile *self, CapsymStackDetail detail,
                            GCancellable *cancellable, GError **error)
{
  CapsymStacks *stacks
      = self->kept != NULL && (detail & ~KEPT_DETAIL) == 0
            ? capsym_stacks_narrow (self->kept, self->filter, self->symbolizer->capture->begin_time)
            : capsym_stacks_new (self->symbolizer, self->filter, detail, cancellable, error);

  if (stacks != NULL && g_once_init_enter (&self->stack_ends))
    {
      self->waits = stacks->waits;
      g_once_init_leave (&self->stack_ends, g_memdup2 (&stacks->ends, sizeof stacks->ends));
    }
  return stacks;
}

guint64
capsym_profile_get_stack_end_total (CapsymProfile *self, CapsymStackEnd end)
{
  g_return_val_if_fail (
      CAPSYM_IS_PROFILE (self) && self->stack_ends != NULL && end < CAPSYM_N_STACK_ENDS, 0);
  return self->stack_ends->by_end[end];
}

char *
capsym_profile_dup_cut_warning (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && self->stack_ends != NULL, NULL);
  return capsym_capture_dup_cut_warning (self->symbolizer->capture, self->metric.event,
                                         self->stack_ends);
}

char *
capsym_profile_dup_wait_warning (CapsymProfile *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && self->stack_ends != NULL, NULL);
  return capsym_wait_totals_dup_warning (&self->waits);
}

GPtrArray *
capsym_profile_list_totals (CapsymProfile *self, CapsymGrouping grouping, GCancellable *cancellable,
                            GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && grouping <= CAPSYM_GROUPING_VARIABLE, NULL);

  g_autoptr (CapsymStacks) stacks = capsym_profile_read_stacks (
      self, capsym_grouping_get_detail (grouping), cancellable, error);

  return stacks != NULL ? capsym_totals_list (stacks, grouping, NULL) : NULL;
}

/* Adds an entry for each inlined call at @line, innermost first, and one for @function. */
static void
add_frames (GPtrArray *entries, const CapsymFunction *function, const CapsymLine *line)
{
  do
    {
      CapsymEntry *entry
          = capsym_entry_new (capsym_line_get_name (line, function), function->module, 0, 0);

      capsym_entry_set_source (entry, line);
      g_ptr_array_add (entries, entry);
    }
  while (line != NULL && (line = line->caller) != NULL);
}

GPtrArray *
capsym_profile_list_frames (CapsymProfile *self, const CapsymSample *sample)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && sample != NULL, NULL);

  GPtrArray *entries = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GArray) stack = capsym_symbolizer_name_stack (self->symbolizer, sample);

  for (guint i = 0; i < stack->len; i++)
    {
      const CapsymSymbolized found = g_array_index (stack, CapsymSymbolized, i);

      if (self->filter->kernel
          || capsym_kind_of_module (found.function->module) != CAPSYM_KIND_KERNEL)
        add_frames (entries, found.function,
                    self->filter->inlines ? found.line : capsym_line_get_outermost (found.line));
    }
  return entries;
}

char *
capsym_profile_dup_thread_name (CapsymProfile *self, const CapsymSample *sample)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self) && sample != NULL, NULL);

  const CapsymProcess *process
      = capsym_process_table_find (self->symbolizer->processes, sample->pid, sample->time);

  return capsym_dup_shown_name (process != NULL ? capsym_process_get_thread_name (
                                    process, sample->tid, capsym_sample_get_last_time (sample))
                                                : NULL,
                                sample->pid);
}

GPtrArray *
capsym_profile_lookup (CapsymProfile *self, gint32 pid, guint64 address, gint64 time_ns)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  const gint64 time = capsym_time_add (self->symbolizer->capture->begin_time, time_ns);
  g_autoptr (GArray) matches = capsym_lookup_address (self->symbolizer, &pid, address);
  GPtrArray *entries = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = matches->len; i-- > 0 && entries->len == 0;)
    {
      const CapsymAddressMatch *match = &g_array_index (matches, CapsymAddressMatch, i);

      if (time_ns < 0 || (time >= match->from && time <= match->until))
        add_frames (entries, match->function, match->line);
    }
  return entries;
}

GPtrArray *
capsym_profile_list_modules (CapsymProfile *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  g_auto (CapsymModuleStats) stats = { 0 };
  if (!capsym_module_stats_count (&stats, self->symbolizer, cancellable, error))
    return NULL;

  GPtrArray *modules = g_ptr_array_new_full (stats.modules->len, g_object_unref);
  for (guint i = 0; i < stats.modules->len; i++)
    g_ptr_array_add (modules,
                     capsym_module_info_new (&g_array_index (stats.modules, CapsymModuleCount, i)));
  return modules;
}
