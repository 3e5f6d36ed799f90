/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-recovery-private.h"

/* A stack with more return addresses that may be the caller's is not searched to its end. */
#define MAX_TRIALS 64

typedef struct
{
  CapsymRuleCache *cache;
  const CapsymStackFrame *frame;
  const CapsymUnwindState *state;
  CapsymFunctions *functions; /* of the file that `frame` is in */
  CapsymFrameLayout layout;
  CapsymTryWalk try_walk;
  CapsymWalk trial;
} Search;

/* NULL if the stack frame's code cannot be read. */
static CapsymFunctions *
get_functions (CapsymRuleCache *cache, const CapsymStackFrame *frame, guint64 *file_offset)
{
  return capsym_rule_cache_get_functions (cache, frame->address, !frame->is_exact, file_offset);
}

static const CapsymUnwindRules *
get_rules (CapsymRuleCache *cache, const CapsymStackFrame *frame)
{
  return capsym_rule_cache_find (cache, frame->address, !frame->is_exact);
}

/* How @caller's call relates to the function at @callee_offset of @callee_functions. */
static CapsymCallee
judge_caller (CapsymRuleCache *cache, const CapsymStackFrame *caller,
              const CapsymFunctions *callee_functions, guint64 callee_offset)
{
  guint64 file_offset;

  /* A signal handler and a coroutine return to code that never called them. */
  if (caller->is_exact)
    return CAPSYM_CALLEE_POSSIBLE;

  CapsymFunctions *functions = get_functions (cache, caller, &file_offset);
  if (functions == NULL)
    return CAPSYM_CALLEE_POSSIBLE;
  if (!get_rules (cache, caller)->follows_call)
    return CAPSYM_CALLEE_OTHER;
  return capsym_functions_judge_call (functions, file_offset,
                                      functions == callee_functions ? callee_offset : 0);
}

static void
walk_from (Search *self, guint64 fp, guint max_frames)
{
  CapsymUnwindState state = *self->state;

  capsym_registers_set (&state.registers, state.stack.machine->fp, fp);
  self->try_walk (&self->trial, self->cache, &state, self->frame, max_frames);
}

/* Judges the caller that a frame pointer of @fp would give. */
static CapsymCallee
try_caller (Search *self, guint64 fp)
{
  walk_from (self, fp, 2);
  if (self->trial.n_frames < 2)
    return CAPSYM_CALLEE_OTHER;
  return judge_caller (self->cache, &self->trial.frames[1], self->functions,
                       self->layout.function.start);
}

/* Whether the code allows @callee to lie where it does below @caller. A stale frame record leads
 * into stack frames that have since been replaced, and there one of these checks fails. */
static gboolean
is_possible_link (CapsymRuleCache *cache, const CapsymStackFrame *callee,
                  const CapsymStackFrame *caller)
{
  const CapsymUnwindRules *rules = get_rules (cache, callee);
  CapsymFrameLayout layout;
  guint64 file_offset;
  CapsymFunctions *functions = get_functions (cache, callee, &file_offset);

  if (functions == NULL || callee->is_exact)
    return TRUE;
  if (rules->kind != CAPSYM_RULES_CALL || rules->is_frameless
      || !capsym_functions_get_layout (functions, file_offset, TRUE, TRUE, &layout))
    return judge_caller (cache, caller, functions, file_offset - 1) != CAPSYM_CALLEE_OTHER;

  /* Between the two return addresses lie the stack frame and the saved frame pointer. Where the
   * rules are expressions, so may padding. */
  const guint64 size = caller->slot - callee->slot - 16;
  return size >= layout.size.least && (size <= layout.size.most || rules->n_cfa_ops > 0)
         && judge_caller (cache, caller, functions, layout.function.start) != CAPSYM_CALLEE_OTHER;
}

static gboolean
is_possible_stack (Search *self)
{
  const CapsymWalk *trial = &self->trial;

  for (guint i = 1; i + 1 < trial->n_frames; i++)
    if (!is_possible_link (self->cache, &trial->frames[i], &trial->frames[i + 1]))
      return FALSE;
  return TRUE;
}

/* Where some stack reaches the entry, the copy holds all of the true one. That can then be cut only
 * in code that has no call frame information, or at the limit on depth. */
static gboolean
may_end_early (const Search *self)
{
  const CapsymWalk *trial = &self->trial;
  const CapsymUnwindRules *rules = get_rules (self->cache, &trial->frames[trial->n_frames - 1]);

  return trial->n_frames == CAPSYM_MAX_STACK_DEPTH || rules == NULL
         || rules->kind != CAPSYM_RULES_CALL;
}

/* Whether the caller that try_caller() has found and judged as @callee can be the true one. */
static gboolean
is_candidate (Search *self, CapsymCallee callee)
{
  return callee == CAPSYM_CALLEE_NAMED
         || (callee == CAPSYM_CALLEE_POSSIBLE
             && !capsym_functions_is_only_called (self->functions, self->layout.function));
}

/* The stack frame's uninitialized part may hold the frame records of earlier calls, and further out
 * lie those of its callers. So the true place is known only once all others are ruled out. */
static gboolean
search_stack (Search *self, guint64 sp, guint64 *found)
{
  const CapsymStackCopy *stack = &self->state->stack;
  const CapsymFrameSize size = self->layout.size;
  guint n_candidates = 0, n_rooted = 0;
  guint64 last_candidate = 0, word, distance = size.least;
  gboolean is_in_doubt = FALSE;

  for (; distance <= size.most && capsym_stack_copy_read (stack, sp + distance + 8, &word);
       distance += 8)
    {
      if (capsym_rule_cache_find (self->cache, word, TRUE) == NULL
          || !is_candidate (self, try_caller (self, sp + distance)))
        continue;
      if (++n_candidates > MAX_TRIALS)
        return FALSE;

      last_candidate = sp + distance;
      walk_from (self, last_candidate, CAPSYM_MAX_STACK_DEPTH);
      if (!is_possible_stack (self))
        continue;
      if (self->trial.end == CAPSYM_WALK_AT_ENTRY || self->trial.end == CAPSYM_WALK_AT_START_CODE)
        {
          *found = last_candidate;
          n_rooted++;

          /* What calls the C library's start code calls nothing else. */
          if (capsym_rule_cache_is_start_code (self->cache, word))
            break;
        }
      else
        is_in_doubt |= may_end_early (self);
    }

  /* If every possible size was tried, a lone candidate need not reach the entry. */
  if (distance > size.most && n_candidates == 1)
    {
      *found = last_candidate;
      return TRUE;
    }
  return n_rooted == 1 && !is_in_doubt;
}

CapsymRecovery
capsym_recover_frame_pointer (CapsymRuleCache *cache, const CapsymStackFrame *frame,
                              CapsymUnwindState *state, CapsymTryWalk try_walk)
{
  const CapsymMachine *machine = state->stack.machine;
  const CapsymUnwindRules *rules = get_rules (cache, frame);
  guint64 file_offset, sp, fp = 0;
  Search search;

  search.cache = cache;
  search.frame = frame;
  search.state = state;
  search.try_walk = try_walk;
  search.functions = get_functions (cache, frame, &file_offset);
  if (search.functions == NULL || !capsym_registers_get (&state->registers, machine->sp, &sp)
      || !capsym_functions_get_layout (search.functions, file_offset, !frame->is_exact,
                                       rules->kind == CAPSYM_RULES_CALL, &search.layout))
    return CAPSYM_RECOVERY_FAILED;

  const gboolean has_one_size = search.layout.size.least == search.layout.size.most;
  if (has_one_size)
    {
      /* A return address beyond the copy cannot be checked, but it is not used either. */
      fp = sp + search.layout.size.least;
      if (try_caller (&search, fp) == CAPSYM_CALLEE_OTHER && search.trial.missed_slot == 0)
        return CAPSYM_RECOVERY_FAILED;
    }
  else if (!search_stack (&search, sp, &fp))
    return CAPSYM_RECOVERY_FAILED;

  capsym_registers_set (&state->registers, machine->fp, fp);
  return has_one_size ? CAPSYM_RECOVERY_MEASURED : CAPSYM_RECOVERY_INFERRED;
}
