/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Whether the runs of a comparison were recorded and named alike. */
#include "profile/capsym-comparison-private.h"

#include "base/capsym-text-private.h"
#include "profile/capsym-stable-name-private.h"

#include <math.h>

/* A share of the cost by which the sides must differ for a warning. */
#define NOTABLE_SHARE 0.25

static char *
dup_shown_path (const CapsymCapture *capture)
{
  return capsym_text_dup_printable (capture->path);
}

/* Both of the kernel's clocks count processor time. */
static gboolean
are_same_event (const CapsymEvent *left, const CapsymEvent *right)
{
  return left->unit == right->unit
         && (g_str_equal (left->name, right->name)
             || (capsym_unit_of_perf_event (left->name) == CAPSYM_UNIT_NANOSECONDS
                 && capsym_unit_of_perf_event (right->name) == CAPSYM_UNIT_NANOSECONDS));
}

gboolean
capsym_comparison_check_metric (const CapsymComparison *self, const CapsymCapture *capture,
                                const CapsymMetric *metric, GError **error)
{
  const CapsymEvent *first = self->metric.event, *event = metric->event;
  g_autofree char *first_path = dup_shown_path (self->first_capture);
  g_autofree char *path = dup_shown_path (capture);

  if (!are_same_event (first, event))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 _ ("“%s” counts %s but “%s” counts %s; record both with the same event, or use "
                    "--event to name an event that both have"),
                 first_path, first->name, path, event->name);
  else if (metric->weight != self->metric.weight)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 _ ("Only one of “%s” and “%s” has sample weights; compare them with "
                    "--weight=samples --shares"),
                 first_path, path);
  else if (metric->weight == CAPSYM_WEIGHT_SAMPLES && !(self->flags & CAPSYM_COMPARISON_SHARES)
           && (first->frequency != event->frequency || first->period != event->period))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 _ ("“%s” and “%s” were sampled at different rates, so their numbers of samples "
                    "cannot be compared; use --shares"),
                 first_path, path);
  else
    return TRUE;
  return FALSE;
}

/* Takes @warning. */
static void
add_once (GPtrArray *warnings, char *warning)
{
  if (g_ptr_array_find_with_equal_func (warnings, warning, g_str_equal, NULL))
    g_free (warning);
  else
    g_ptr_array_add (warnings, warning);
}

static void
add_module_weight (CapsymSideTraits *traits, const CapsymModule *module, double weight)
{
  g_autofree char *name = capsym_module_dup_stable_name (module);
  double *sum = g_hash_table_lookup (traits->module_weights, name);

  if (sum == NULL)
    g_hash_table_insert (traits->module_weights, g_steal_pointer (&name), sum = g_new0 (double, 1));
  *sum += weight;
}

static void
add_traits (CapsymSideTraits *traits, const CapsymStacks *stacks)
{
  g_autofree double *weights = g_new0 (double, stacks->functions->len);

  traits->weight += (double)stacks->total;
  traits->cut_weight += (double)stacks->ends.by_end[CAPSYM_STACK_END_CUT];
  for (guint i = 0; i < stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, i);

      weights[capsym_stacks_get_frame (stacks, stack->frames[stack->depth - 1])->function]
          += (double)stack->weight;
    }
  for (guint i = 0; i < stacks->functions->len; i++)
    {
      const CapsymProfileFunction *function = capsym_stacks_get_function (stacks, i);

      if (capsym_name_is_placeholder (function->name))
        traits->unnamed_weight += weights[i];
      if (weights[i] > 0
          && (function->module->kind == CAPSYM_MODULE_USER
              || function->module->kind == CAPSYM_MODULE_JIT))
        add_module_weight (traits, function->module, weights[i]);
    }
}

void
capsym_comparison_note_run (CapsymComparison *self, CapsymSide side, CapsymProfile *profile,
                            const CapsymStacks *stacks)
{
  g_auto (GStrv) warnings = capsym_profile_dup_warnings (profile);
  g_autofree char *path = dup_shown_path (profile->symbolizer->capture);
  const CapsymEvent *event = stacks->metric.event;

  for (guint i = 0; warnings[i] != NULL; i++)
    add_once (self->warnings, strstr (warnings[i], path) != NULL
                                  ? g_strdup (warnings[i])
                                  : g_strdup_printf ("%s: %s", path, warnings[i]));
  if (stacks->total == 0)
    add_once (self->warnings,
              g_strdup_printf (_ ("No call stack in “%s” matches the filters"), path));
  if (event->is_user_only != self->metric.event->is_user_only)
    add_once (self->warnings,
              g_strdup (_ ("Only some runs have kernel samples, so the kernel’s cost seems to "
                           "change; record all runs as the same user")));
  if (!event->has_weights && !(self->flags & CAPSYM_COMPARISON_SHARES))
    add_once (self->warnings, g_strdup (_ ("The captures have no sample weights; if they were "
                                           "sampled at different rates, use --shares")));
  add_traits (&self->traits[side], stacks);
}

/* A notable module of @side that the other side lacks, or NULL. */
static const char *
find_lone_module (const CapsymComparison *self, CapsymSide side)
{
  const CapsymSideTraits *traits = &self->traits[side];
  GHashTableIter iter;
  gpointer name, weight;

  g_hash_table_iter_init (&iter, traits->module_weights);
  while (g_hash_table_iter_next (&iter, &name, &weight))
    if (*(double *)weight > NOTABLE_SHARE * traits->weight
        && !g_hash_table_contains (self->traits[!side].module_weights, name))
      return name;
  return NULL;
}

char **
capsym_comparison_dup_warnings (CapsymComparison *self)
{
  g_return_val_if_fail (capsym_comparison_has_both_sides (self), NULL);

  GPtrArray *warnings = g_ptr_array_new ();
  double cut[CAPSYM_N_SIDES], unnamed[CAPSYM_N_SIDES];
  const char *lone[CAPSYM_N_SIDES];

  for (guint i = 0; i < self->warnings->len; i++)
    g_ptr_array_add (warnings, g_strdup (self->warnings->pdata[i]));
  for (guint side = 0; side < CAPSYM_N_SIDES; side++)
    {
      cut[side] = self->traits[side].cut_weight / MAX (self->traits[side].weight, 1);
      unnamed[side] = self->traits[side].unnamed_weight / MAX (self->traits[side].weight, 1);
      lone[side] = find_lone_module (self, side);
    }

  if (fabs (cut[0] - cut[1]) > NOTABLE_SHARE || MAX (cut[0], cut[1]) > 2 * NOTABLE_SHARE)
    g_ptr_array_add (
        warnings,
        g_strdup_printf (
            _ ("%.0f%% of the old call stacks and %.0f%% of the new are cut, so callers cannot be "
               "compared; run “capsym report” on a capture to see how to get whole stacks"),
            100 * cut[0], 100 * cut[1]));
  if (fabs (unnamed[0] - unnamed[1]) > NOTABLE_SHARE)
    g_ptr_array_add (
        warnings,
        g_strdup_printf (_ ("%.0f%% of the old cost and %.0f%% of the new has no function name, so "
                            "functions may wrongly appear as new or gone; use --by=module"),
                         100 * unnamed[0], 100 * unnamed[1]));
  if (lone[0] != NULL && lone[1] != NULL)
    g_ptr_array_add (
        warnings,
        g_strdup_printf (_ ("Only the old runs have “%s” and only the new have “%s”; if they are "
                            "builds of one program, record both under one file name"),
                         lone[0], lone[1]));
  g_ptr_array_add (warnings, NULL);
  return (char **)g_ptr_array_free (warnings, FALSE);
}
