/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-merge-plan-private.h"

#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"

static void
clear_input (gpointer data)
{
  CapsymMergeInput *input = data;

  capsym_symbolizer_unref (input->symbolizer);

  g_object_unref (input->capture);
  g_free (input->name);
}

void
capsym_merge_plan_clear (CapsymMergePlan *self)
{
  capsym_event_merger_clear (&self->events);
  g_clear_pointer (&self->inputs, g_array_unref);
}

static CapsymMergeInput *
get_input (const CapsymMergePlan *self, guint index)
{
  return &g_array_index (self->inputs, CapsymMergeInput, index);
}

static void
add_input (CapsymMergePlan *self, CapsymCapture *capture)
{
  CapsymMergeInput input
      = { g_filename_display_name (capture->path), capture, capsym_symbolizer_new (capture),
          .first_time = capture->begin_time, .last_time = capture->end_time };
  const CapsymSampledThread *thread;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, capture->threads);
  while (g_hash_table_iter_next (&iter, (gpointer *)&thread, NULL))
    {
      input.first_time = MIN (input.first_time, thread->first_time);
      input.last_time = MAX (input.last_time, thread->last_time);
    }
  if (self->kernel_range.end == self->kernel_range.start)
    self->kernel_range = capsym_symbolizer_get_kernel_range (input.symbolizer);
  g_array_append_val (self->inputs, input);
}

gboolean
capsym_merge_plan_init (CapsymMergePlan *self, const char *const *paths, GCancellable *cancellable,
                        GError **error)
{

  *self = (CapsymMergePlan){ g_array_new (FALSE, FALSE, sizeof (CapsymMergeInput)), TRUE };
  g_array_set_clear_func (self->inputs, clear_input);
  capsym_event_merger_init (&self->events);
  for (guint i = 0; paths[i] != NULL; i++)
    {
      CapsymCapture *capture = capsym_capture_open (paths[i], cancellable, error);
      if (capture == NULL)
        return FALSE;

      add_input (self, capture);
      self->is_one_boot &= i == 0
                           || capsym_origin_is_same_boot (&get_input (self, 0)->capture->origin,
                                                          &capture->origin);
      if (!capsym_event_merger_add_input (&self->events, capture, error))
        return FALSE;
    }

  const CapsymOrigin *first = &get_input (self, 0)->capture->origin;
  self->is_one_kernel
      = self->is_one_boot && (first->recorder != NULL || capsym_origin_is_this_boot (first));

  /* The clocks of different boots cannot be compared, so such inputs are laid end to end. */
  for (guint i = 1; !self->is_one_boot && i < self->inputs->len; i++)
    {
      const CapsymMergeInput *before = get_input (self, i - 1);
      const gint64 end = capsym_time_add (before->last_time, before->time_shift_ns);
      get_input (self, i)->time_shift_ns
          = capsym_time_between (get_input (self, i)->first_time, capsym_time_add (end, 1));
    }
  return TRUE;
}

static void
keep_if_equal (char **text, const char *other)
{
  if (g_strcmp0 (*text, other) != 0)
    *text = NULL;
}

/* What holds for all the inputs. The strings are borrowed. */
static CapsymOrigin
get_common_origin (const CapsymMergePlan *self)
{
  CapsymOrigin common = get_input (self, 0)->capture->origin;

  for (guint i = 1; i < self->inputs->len; i++)
    {
      const CapsymMergeInput *input = get_input (self, i);
      const CapsymOrigin *other = &input->capture->origin;

      common.recorder = common.recorder != NULL ? common.recorder : other->recorder;
      common.boot_id = common.boot_id != NULL ? common.boot_id : other->boot_id;
      common.clock = common.clock != NULL ? common.clock : other->clock;
      keep_if_equal (&common.architecture, other->architecture);
      keep_if_equal (&common.kernel_release, other->kernel_release);
      keep_if_equal (&common.kernel_build_id, other->kernel_build_id);
      keep_if_equal (&common.event, other->event);
      keep_if_equal (&common.command, other->command);
      keep_if_equal (&common.unwind, other->unwind);
      common.frequency = common.frequency == other->frequency ? common.frequency : 0;
      common.stack_size = MIN (common.stack_size, other->stack_size);
      common.period = common.period == other->period ? common.period : 0;

      /* The earliest offset errs towards taking a file for changed, never for unchanged. */
      common.exact_wall_offset_ns
          = common.exact_wall_offset_ns == 0 || other->exact_wall_offset_ns == 0
                ? 0
                : MIN ((gint64)common.exact_wall_offset_ns,
                       capsym_time_between (input->time_shift_ns,
                                            (gint64)other->exact_wall_offset_ns));
      common.has_wall_time &= other->has_wall_time;
      common.wall_offset_ns = MIN (
          common.wall_offset_ns, capsym_time_between (input->time_shift_ns, other->wall_offset_ns));
    }

  if (self->events.events->len > 0)
    {
      const CapsymMergedEvent *first = &g_array_index (self->events.events, CapsymMergedEvent, 0);

      common.event
          = !g_str_equal (first->first->name, CAPSYM_EVENT_UNNAMED) ? first->first->name : NULL;
      common.frequency = first->frequency;
      common.period = first->frequency == 0 && first->first->has_weights ? first->period : 0;
    }

  /* A capture that names its recorder but no boot is never taken to be from the current boot. */
  if (!self->is_one_boot)
    {
      common.recorder = (char *)"capsym " PACKAGE_VERSION;
      common.boot_id = common.reference_symbol = NULL;
      common.reference_address = 0;
    }
  return common;
}

CapsymWriter *
capsym_merge_plan_start_writer (const CapsymMergePlan *self, int fd, const char *name,
                                GError **error)
{
  const CapsymOrigin origin = get_common_origin (self);
  gint64 begin_time = G_MAXINT64, end_time = G_MININT64;

  for (guint i = 0; i < self->inputs->len; i++)
    {
      const CapsymMergeInput *input = get_input (self, i);
      begin_time
          = MIN (begin_time, capsym_time_add (input->capture->begin_time, input->time_shift_ns));
      end_time = MAX (end_time, capsym_time_add (input->capture->end_time, input->time_shift_ns));
    }

  const CapsymFileHeader header = capsym_file_header_new (
      begin_time, origin.has_wall_time ? capsym_time_add (begin_time, origin.wall_offset_ns) : 0);
  CapsymWriter *writer = capsym_writer_new_with_header (fd, name, &header, error);
  if (writer == NULL)
    return NULL;

  if (origin.recorder != NULL)
    capsym_origin_write (&origin, writer, begin_time);
  capsym_event_merger_write (&self->events, writer);
  capsym_writer_extend_to (writer, end_time);
  return writer;
}
