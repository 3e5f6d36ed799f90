#include "profile/capsym-stack-counter-private.h"

#include "base/capsym-text-private.h"

#define LEFT_OUT G_MAXUINT32

typedef struct
{
  const char *process_name; /* raw, or NULL */
  gint32 pid;
  gint32 tid;
} Thread;

void
capsym_stack_counter_init (CapsymStackCounter *self, const CapsymStackReader *reader,
                           const CapsymFilter *filter, CapsymStackDetail keep)
{
  *self = (CapsymStackCounter){
    .reader = reader,
    .filter = filter,
    .type = capsym_filter_get_weight (filter, reader->capture) == CAPSYM_WEIGHT_BYTES
                ? CAPSYM_FRAME_ALLOCATION
                : CAPSYM_FRAME_SAMPLE,
    .thread_tasks = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .names = g_string_chunk_new (1024),
    .rows = g_array_new (FALSE, FALSE, sizeof (CapsymTaskStack)),
  };
  capsym_stack_namer_init (&self->locator, reader, keep | (filter->inlines ? CAPSYM_KEEP_LINE : 0));
}

void
capsym_stack_counter_clear (CapsymStackCounter *self)
{
  capsym_stack_namer_clear (&self->locator);
  capsym_interner_clear (&self->threads);
  capsym_interner_clear (&self->tasks);
  capsym_interner_clear (&self->stacks);
  capsym_interner_clear (&self->pairs);
  g_array_unref (self->thread_tasks);
  g_array_unref (self->rows);
  g_string_chunk_free (self->names);
}

static guint32
add_task (CapsymStackCounter *self, const Thread *thread)
{
  const char *raw_name
      = capsym_process_table_get_thread_name (self->reader->processes, thread->pid, thread->tid);
  g_autofree char *process_name = thread->process_name != NULL && *thread->process_name != '\0'
                                      ? capsym_text_dup_printable (thread->process_name)
                                      : g_strdup_printf ("pid-%d", thread->pid);
  g_autofree char *thread_name
      = capsym_text_dup_printable (raw_name != NULL ? raw_name : process_name);

  if (!capsym_filter_takes_thread (self->filter, thread->pid, thread->tid, process_name,
                                   thread_name))
    return LEFT_OUT;

  CapsymTask task
      = { g_string_chunk_insert_const (
              self->names, self->locator.keep & CAPSYM_KEEP_PROCESS ? process_name : ""),
          "" };
  if ((self->locator.keep & CAPSYM_KEEP_THREAD) == CAPSYM_KEEP_THREAD)
    task = (CapsymTask){ task.process_name, g_string_chunk_insert_const (self->names, thread_name),
                         thread->pid, thread->tid };
  return capsym_interner_add (&self->tasks, &task, sizeof task);
}

static guint32
find_task (CapsymStackCounter *self, const CapsymFrame *frame)
{
  const CapsymProcess *process
      = capsym_process_table_find (self->reader->processes, frame->pid, frame->time);
  const Thread thread = { process != NULL ? capsym_process_get_name (process, frame->time) : NULL,
                          frame->pid, frame->stack.tid };
  const guint id = capsym_interner_add (&self->threads, &thread, sizeof thread);

  if (id == self->thread_tasks->len)
    g_array_append_vals (self->thread_tasks, &(guint32){ add_task (self, &thread) }, 1);
  return g_array_index (self->thread_tasks, guint32, id);
}

static gboolean
is_in_time (const CapsymStackCounter *self, gint64 time)
{
  const gint64 since_ns = capsym_time_between (self->reader->capture->begin_time, time);
  return since_ns >= self->filter->from_ns
         && (since_ns < self->filter->to_ns || self->filter->to_ns == G_MAXINT64);
}

static gint64
get_weight (const CapsymFrame *frame)
{
  return frame->type == CAPSYM_FRAME_ALLOCATION ? frame->stack.allocated_size : 1;
}

void
capsym_stack_counter_add (CapsymStackCounter *self, const CapsymFrame *frames, guint n_frames)
{
  CapsymFrame taken[CAPSYM_BATCH_SIZE];
  CapsymInternerKey keys[CAPSYM_BATCH_SIZE];
  guint32 pairs[CAPSYM_BATCH_SIZE][2];
  guint n_taken = 0;

  for (const CapsymFrame *frame = frames; frame < frames + n_frames; frame++)
    if (frame->type == self->type && get_weight (frame) > 0 && is_in_time (self, frame->time)
        && (pairs[n_taken][0] = find_task (self, frame)) != LEFT_OUT)
      taken[n_taken++] = *frame;
  if (n_taken == 0)
    return;

  capsym_stack_namer_read (&self->locator, taken, n_taken, keys);
  capsym_interner_add_batch (&self->stacks, keys, n_taken);
  for (guint i = 0; i < n_taken; i++)
    {
      pairs[i][1] = keys[i].id;
      keys[i] = (CapsymInternerKey){ pairs[i], sizeof pairs[i], keys[i].id };
    }
  if (self->locator.keep & CAPSYM_KEEP_PROCESS)
    capsym_interner_add_batch (&self->pairs, keys, n_taken);

  for (guint i = 0; i < n_taken; i++)
    if (keys[i].id == self->rows->len)
      g_array_append_vals (self->rows, &(CapsymTaskStack){ pairs[i][0], pairs[i][1] }, 1);
    else
      __builtin_prefetch (&g_array_index (self->rows, CapsymTaskStack, keys[i].id));
  for (guint i = 0; i < n_taken; i++)
    {
      CapsymTaskStack *row = &g_array_index (self->rows, CapsymTaskStack, keys[i].id);
      capsym_weight_add (&row->weight, get_weight (&taken[i]));
      row->count++;
    }
}
