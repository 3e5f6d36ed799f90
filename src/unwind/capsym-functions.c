/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-functions-private.h"

#include "unwind/capsym-inference-private.h"
#include "unwind/capsym-references-private.h"

#define MAX_ANSWERS 4096
#define MAX_FUNCTION_SIZE (1 << 20)

/* Where a call may lead to more functions than this, it may lead to any. */
#define MAX_TAIL_CALLED 16

#define DIRECT_CALL_SIZE 5
#define SHORT_JUMP_REACH 130

/* The functions, and parts of them, that may come to run in a callee's place. */
typedef struct
{
  gboolean has_unknown;
  guint n_ranges;
  CapsymRange ranges[MAX_TAIL_CALLED]; /* the callee itself comes first */
} TailCalls;

struct _CapsymFunctions
{
  const CapsymElf *elf;
  CapsymCode *code;
  CapsymEntries *entries;

  /* By file offsets. */
  GHashTable *layouts[2]; /* CapsymFrameLayout of exact and of return addresses; zeroed for none */
  GHashTable *references; /* CapsymReferences of a function */
  GHashTable *tail_calls; /* TailCalls of a callee */
};

static GHashTable *
new_answers (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, g_free);
}

/* Returns the copy that it keeps, which is valid until the next is added. */
static gconstpointer
remember (GHashTable *answers, guint64 file_offset, gconstpointer answer, gsize size)
{
  gpointer copy = g_memdup2 (answer, size);

  if (g_hash_table_size (answers) == MAX_ANSWERS)
    g_hash_table_remove_all (answers);
  g_hash_table_insert (answers, g_memdup2 (&file_offset, sizeof file_offset), copy);
  return copy;
}

CapsymFunctions *
capsym_functions_new (const CapsymElf *elf, CapsymCode *code, CapsymEntries *entries)
{
  const CapsymFunctions self
      = { elf, code, entries, { new_answers (), new_answers () }, new_answers (), new_answers () };
  return g_memdup2 (&self, sizeof self);
}

void
capsym_functions_free (CapsymFunctions *self)
{
  g_hash_table_unref (self->layouts[FALSE]);
  g_hash_table_unref (self->layouts[TRUE]);
  g_hash_table_unref (self->references);
  g_hash_table_unref (self->tail_calls);
  g_free (self);
}

/* Short jumps look like too many other bytes to be searched for, so the neighbours are decoded. */
static gboolean
has_short_jump_to (CapsymFunctions *self, CapsymRange function)
{
  CapsymRange neighbour;
  CapsymInstruction in;

  for (guint64 at = function.start - MIN (function.start, SHORT_JUMP_REACH);
       at < function.start + SHORT_JUMP_REACH;)
    {
      if (!capsym_entries_find_function (self->entries, at, &neighbour))
        neighbour = (CapsymRange){ at, at + 1 };
      if (neighbour.end - neighbour.start > MAX_FUNCTION_SIZE)
        return TRUE;
      for (in.next = neighbour.start; neighbour.start != function.start && in.next < neighbour.end
                                      && capsym_code_decode (self->code, in.next, &in);)
        if (in.flow != CAPSYM_FLOW_CALL && in.target == function.start)
          return TRUE;
      at = MAX (at + 1, neighbour.end);
    }
  return FALSE;
}

static const CapsymReferences *
get_references (CapsymFunctions *self, CapsymRange function)
{
  const CapsymReferences *known = g_hash_table_lookup (self->references, &function.start);
  if (known != NULL)
    return known;

  CapsymReferences found = capsym_references_find (self->elf, function);
  found.is_only_called &= !has_short_jump_to (self, function);
  return remember (self->references, function.start, &found, sizeof found);
}

gboolean
capsym_functions_is_only_called (CapsymFunctions *self, CapsymRange function)
{
  return get_references (self, function)->is_only_called;
}

/* By the way to a return, which needs no table of functions. It serves for Go. */
static gboolean
infer_layout (CapsymFunctions *self, guint64 file_offset, gboolean is_return,
              CapsymFrameLayout *layout)
{
  CapsymUnwindRules rules = { 0 };

  if (!capsym_infer_rules (self->code, file_offset, is_return, &rules) || rules.is_frameless
      || rules.cfa_register != self->code->machine->sp || rules.cfa_offset < 16)
    return FALSE;

  layout->function = (CapsymRange){ file_offset - is_return, file_offset + 1 };
  layout->size.least = layout->size.most = rules.cfa_offset - 16;
  return TRUE;
}

static CapsymFrameLayout
find_layout (CapsymFunctions *self, guint64 file_offset, gboolean is_return, gboolean is_described)
{
  CapsymFrameLayout layout;
  CapsymRange part;

  if (!is_described && infer_layout (self, file_offset, is_return, &layout))
    return layout;
  if (!capsym_entries_find_function (self->entries, file_offset - is_return, &part))
    return (CapsymFrameLayout){ 0 };

  layout.function = part;
  if (capsym_frame_size_measure (self->code, part, part, file_offset, is_return, &layout.size))
    return layout;
  if (!is_described)
    return (CapsymFrameLayout){ 0 };

  /* A `.cold` part has no prologue. It runs in the stack frame of the function that jumps to it. */
  const CapsymReferences *references = get_references (self, part);
  for (guint i = 0; i < references->n_jumps; i++)
    if (!capsym_range_contains (layout.function, references->jumps[i])
        && capsym_entries_find_function (self->entries, references->jumps[i], &layout.function)
        && capsym_frame_size_measure (self->code, layout.function, part, file_offset, is_return,
                                      &layout.size))
      return layout;
  return (CapsymFrameLayout){ 0 };
}

gboolean
capsym_functions_get_layout (CapsymFunctions *self, guint64 file_offset, gboolean is_return,
                             gboolean is_described, CapsymFrameLayout *layout)
{
  GHashTable *layouts = self->layouts[is_return != FALSE];
  const CapsymFrameLayout *known = g_hash_table_lookup (layouts, &file_offset);

  *layout = known != NULL ? *known : find_layout (self, file_offset, is_return, is_described);
  if (known == NULL)
    remember (layouts, file_offset, layout, sizeof *layout);
  return layout->function.end != 0;
}

static gboolean
includes (const TailCalls *calls, guint64 file_offset)
{
  for (guint i = 0; i < calls->n_ranges; i++)
    if (capsym_range_contains (calls->ranges[i], file_offset))
      return TRUE;
  return FALSE;
}

static void
add_tail_call (CapsymFunctions *self, TailCalls *calls, guint64 target)
{
  CapsymRange function;

  if (includes (calls, target))
    return;
  if (calls->n_ranges < MAX_TAIL_CALLED
      && capsym_entries_find_function (self->entries, target, &function)
      && function.end - function.start <= MAX_FUNCTION_SIZE)
    calls->ranges[calls->n_ranges++] = function;
  else
    calls->has_unknown = TRUE;
}

static const TailCalls *
get_tail_calls (CapsymFunctions *self, guint64 callee)
{
  const TailCalls *known = g_hash_table_lookup (self->tail_calls, &callee);
  TailCalls calls = { 0 };
  CapsymInstruction in;

  if (known != NULL)
    return known;

  add_tail_call (self, &calls, callee);
  for (guint i = 0; i < calls.n_ranges; i++)
    for (guint64 at = calls.ranges[i].start; at < calls.ranges[i].end && !calls.has_unknown;
         at = in.next)
      {
        if (!capsym_code_decode (self->code, at, &in))
          in = (CapsymInstruction){ CAPSYM_FLOW_END, .x86.opcode = 0xff };
        if (in.flow == CAPSYM_FLOW_BRANCH || in.flow == CAPSYM_FLOW_JUMP)
          add_tail_call (self, &calls, in.target);
        else if (in.flow == CAPSYM_FLOW_END || in.flow == CAPSYM_FLOW_RETURN)
          calls.has_unknown = in.x86.opcode == 0xff;

        /* A retpoline calls into itself, and returns to wherever the pointer leads. */
        else if (in.flow == CAPSYM_FLOW_CALL && in.target > at && in.target < calls.ranges[i].end)
          calls.has_unknown = TRUE;
      }
  return remember (self->tail_calls, callee, &calls, sizeof calls);
}

CapsymCallee
capsym_functions_judge_call (CapsymFunctions *self, guint64 return_offset, guint64 file_offset)
{
  CapsymInstruction call;

  if (!capsym_code_decode (self->code, return_offset - DIRECT_CALL_SIZE, &call)
      || call.x86.opcode != 0xe8 || call.next != return_offset)
    return CAPSYM_CALLEE_POSSIBLE;

  const TailCalls *calls = get_tail_calls (self, call.target);
  if (capsym_range_contains (calls->ranges[0], file_offset))
    return CAPSYM_CALLEE_NAMED;
  return calls->has_unknown || includes (calls, file_offset) ? CAPSYM_CALLEE_POSSIBLE
                                                             : CAPSYM_CALLEE_OTHER;
}
