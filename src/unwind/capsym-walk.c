/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-walk-private.h"

#include "unwind/capsym-recovery-private.h"

/* On its way to the dynamic linker, a stub pushes a symbol's number and its module. */
#define MAX_PUSHED_BY_STUB 2

/* The sizes that an AArch64 kernel's user addresses may have. The bits above hold the signature. */
#define MAX_ADDRESS_BITS 48
#define MIN_ADDRESS_BITS 39

typedef struct
{
  CapsymWalk *walk;
  CapsymRuleCache *cache;
  const CapsymMachine *machine;
  CapsymUnwindState state;
  const CapsymUnwindRules *rules; /* of the last stack frame */
  guint max_frames;
  gboolean lacks_registers; /* the sample came without the frame pointer */
} Walker;

static void try_walk (CapsymWalk *walk, CapsymRuleCache *cache, const CapsymUnwindState *state,
                      const CapsymStackFrame *frame, guint max_frames);

static const CapsymUnwindRules no_rules = { CAPSYM_RULES_NONE };

static gboolean
is_interruption (const CapsymUnwindRules *rules)
{
  return rules->kind == CAPSYM_RULES_SIGNAL || rules->kind == CAPSYM_RULES_TRAMPOLINE;
}

static gboolean
is_entry (const CapsymUnwindRules *rules)
{
  return rules->kind == CAPSYM_RULES_OUTERMOST || rules->kind == CAPSYM_RULES_COROUTINE;
}

/* Strips any signature from @address. NULL if it is outside every executable mapping: then it is
 * the program's data, which must not be kept. */
static const CapsymUnwindRules *
find_rules (const Walker *self, guint64 *address, gboolean is_return)
{
  if (self->machine == NULL || !self->machine->signs_returns)
    return capsym_rule_cache_find (self->cache, *address, is_return);

  const CapsymUnwindRules *rules = NULL;
  for (guint bits = MAX_ADDRESS_BITS; rules == NULL && bits >= MIN_ADDRESS_BITS; bits--)
    {
      *address &= G_MAXUINT64 >> (64 - bits);
      rules = capsym_rule_cache_find (self->cache, *address, is_return);
    }
  return rules;
}

static gboolean
add_caller (Walker *self, CapsymStackFrame frame)
{
  const CapsymUnwindRules *rules = find_rules (self, &frame.address, !frame.is_exact);
  if (rules == NULL || self->walk->n_frames == self->max_frames)
    return FALSE;

  frame.is_exact |= is_interruption (rules) || rules->kind == CAPSYM_RULES_COROUTINE;
  self->walk->frames[self->walk->n_frames++] = frame;
  self->rules = rules;
  return TRUE;
}

/* Whether a step that was only a guess has led to something that a function can return to. */
static gboolean
is_verified (const Walker *self, const CapsymUnwindState *state)
{
  guint64 address = state->registers.values[self->machine->pc];
  const CapsymUnwindRules *rules = find_rules (self, &address, TRUE);

  return rules != NULL
         && (rules->follows_call || rules->kind == CAPSYM_RULES_NO_FILE || is_entry (rules)
             || is_interruption (rules));
}

static gboolean
lacks_frame_pointer (const Walker *self)
{
  return self->lacks_registers && !(self->state.registers.known >> self->machine->fp & 1);
}

static gboolean
step_out_of_stub (Walker *self)
{
  for (guint n_pushed = 0; n_pushed <= MAX_PUSHED_BY_STUB; n_pushed++)
    {
      CapsymUnwindState tried = self->state;
      if (capsym_step_out_of_stub (&tried, n_pushed) && is_verified (self, &tried))
        {
          self->state = tried;
          return TRUE;
        }
    }
  return FALSE;
}

/* A stack only grows one way, so a caller below its callee is a sign of wrong rules. */
static gboolean
step_out_of_call (CapsymUnwindState *state, const CapsymUnwindRules *rules, gboolean is_leaf)
{
  const guint sp_number = state->stack.machine->sp;
  guint64 before, after;

  if (!capsym_registers_get (&state->registers, sp_number, &before))
    return capsym_step_by_rules (state, rules) || capsym_step_by_frame_pointer (state);
  if (!capsym_step_by_rules (state, rules))
    return FALSE;
  if (is_leaf || (capsym_registers_get (&state->registers, sp_number, &after) && after > before))
    return TRUE;
  state->slot = 0;
  return FALSE;
}

static gboolean
step_by_frame_pointer (Walker *self)
{
  if (!capsym_step_by_frame_pointer (&self->state))
    return FALSE;
  if (is_verified (self, &self->state))
    return TRUE;
  self->state.slot = 0;
  return FALSE;
}

static gboolean
step_by_inferred_rules (Walker *self, gboolean is_leaf)
{
  const CapsymMachine *machine = self->machine;
  CapsymUnwindState tried = self->state;

  if (step_out_of_call (&tried, self->rules, is_leaf))
    {
      if (!is_verified (self, &tried))
        return step_by_frame_pointer (self);

      /* Where the code saved its other registers is not inferred. */
      self->state = tried;
      self->state.registers.known
          &= 1ULL << machine->sp | 1ULL << machine->fp | 1ULL << machine->pc;
      return TRUE;
    }
  self->state.slot = tried.slot;
  return !self->rules->is_frameless && step_by_frame_pointer (self);
}

/* Code that could not be read or followed. If it has no frame pointer either, it may be a leaf that
 * has not yet touched the stack. */
static gboolean
step_without_rules (Walker *self, gboolean is_leaf)
{
  CapsymUnwindState tried = self->state;

  if (step_by_frame_pointer (self))
    return TRUE;
  if (!is_leaf || self->state.slot != 0 || self->machine->link != 0 || lacks_frame_pointer (self)
      || !capsym_step_out_of_stub (&tried, 0))
    return FALSE;

  const CapsymUnwindRules *caller
      = find_rules (self, &tried.registers.values[self->machine->pc], TRUE);
  if (caller == NULL || caller->kind != CAPSYM_RULES_CALL || !caller->follows_call)
    return FALSE;
  self->state = tried;
  return TRUE;
}

/* @is_leaf also holds for code that a signal interrupted. */
static gboolean
step (Walker *self, gboolean is_leaf)
{
  self->state.slot = 0;
  switch (self->rules->kind)
    {
    case CAPSYM_RULES_CALL:
      return step_out_of_call (&self->state, self->rules, is_leaf);
    case CAPSYM_RULES_INFERRED:
      return step_by_inferred_rules (self, is_leaf);
    case CAPSYM_RULES_SIGNAL:
      return capsym_step_by_rules (&self->state, self->rules);
    case CAPSYM_RULES_TRAMPOLINE:
      return capsym_step_out_of_trampoline (&self->state);
    case CAPSYM_RULES_STUB:
      return step_out_of_stub (self);
    case CAPSYM_RULES_NONE:
      return step_without_rules (self, is_leaf);
    case CAPSYM_RULES_NO_FILE:
      return step_by_frame_pointer (self);
    default:
      return FALSE;
    }
}

/* After a step that has failed. Returns whether it is worth another try. */
static gboolean
recover_frame_pointer (Walker *self)
{
  CapsymWalk *walk = self->walk;

  if (!lacks_frame_pointer (self) || self->state.slot != 0 || self->rules->is_frameless
      || is_entry (self->rules))
    return FALSE;

  const CapsymRecovery recovery = capsym_recover_frame_pointer (
      self->cache, &walk->frames[walk->n_frames - 1], &self->state, try_walk);
  walk->is_inferred |= recovery == CAPSYM_RECOVERY_INFERRED;
  return recovery != CAPSYM_RECOVERY_FAILED;
}

static guint32
get_fingerprint (const Walker *self)
{
  const CapsymRegisters *registers = &self->state.registers;
  const guint64 known = registers->known & self->machine->callee_saved;
  guint64 hash = 0;

  if (self->lacks_registers && known != self->machine->callee_saved)
    return 0;
  for (guint64 left = known; left != 0; left &= left - 1)
    hash = capsym_hash_mix (hash, registers->values[__builtin_ctzll (left)]);
  return hash >> 32 | 1;
}

/* Returns the slot of the return address that lay beyond the copy, or 0 if the walk ended for
 * another reason. */
static guint64
follow_copy (Walker *self)
{
  const CapsymRegisters *registers = &self->state.registers;

  for (gboolean is_exact = self->walk->frames[0].is_exact;
       step (self, is_exact) || (recover_frame_pointer (self) && step (self, is_exact));)
    {
      guint64 sp = 0;

      capsym_registers_get (registers, self->machine->sp, &sp);
      is_exact = is_interruption (self->rules);
      if (!add_caller (self,
                       (CapsymStackFrame){ registers->values[self->machine->pc], self->state.slot,
                                           get_fingerprint (self), is_exact, sp }))
        return 0;
    }
  return self->state.slot;
}

static void
note_gap (CapsymWalk *walk)
{
  walk->n_gapless = MIN (walk->n_gapless, walk->n_frames);
}

/* Returns whether it used all of @chain. */
static gboolean
follow_chain (Walker *self, CapsymCursor chain)
{
  while (chain.left > 0 && !is_entry (self->rules) && self->rules->kind != CAPSYM_RULES_OPAQUE)
    {
      if (!add_caller (self, (CapsymStackFrame){ capsym_cursor_u64 (&chain) }))
        return FALSE;
      if (self->rules->is_frameless)
        note_gap (self->walk);
    }
  return chain.left == 0;
}

/* The kernel's chain reaches beyond the copy. Returns the part of it that lies there, or nothing if
 * the kernel was not following this stack's frame pointers. */
static CapsymCursor
find_rest_of_chain (Walker *self, CapsymUnwindState from_leaf, CapsymCursor chain, guint64 slot)
{
  guint64 fp;

  while (capsym_step_by_frame_pointer (&from_leaf))
    capsym_cursor_u64 (&chain);
  if (from_leaf.slot == slot)
    return chain;

  /* A frameless function passes on the frame pointer of a function further out. */
  note_gap (self->walk);
  if (from_leaf.slot < slot
      || !capsym_registers_get (&self->state.registers, self->machine->fp, &fp)
      || from_leaf.slot != fp + self->machine->word_size)
    chain.left = 0;
  return chain;
}

/* Without a copy, only a link register can give the caller of a frameless leaf. */
static void
add_caller_from_link (Walker *self)
{
  const CapsymUnwindRules *rules = self->rules;
  guint64 address;

  if (self->machine != NULL && self->machine->link != 0
      && (rules->kind == CAPSYM_RULES_STUB
          || (rules->is_frameless && rules->return_register == self->machine->link
              && capsym_rules_find_saved (rules, self->machine->link) == NULL))
      && capsym_registers_get (&self->state.registers, self->machine->link, &address))
    add_caller (self, (CapsymStackFrame){ address });
}

/* The copy may end between the start code and the entry. And where the start code has no frame
 * pointer, the kernel's chain may go on into whatever that register held. */
static gboolean
has_reached_start_code (const Walker *self)
{
  const CapsymWalk *walk = self->walk;

  for (guint i = MAX (walk->n_gapless, 2) - 2; i < walk->n_gapless; i++)
    if (!walk->frames[i].is_exact
        && capsym_rule_cache_is_start_code (self->cache, walk->frames[i].address))
      return TRUE;
  return FALSE;
}

static void
judge_end (const Walker *self, gboolean is_at_limit)
{
  CapsymWalk *walk = self->walk;

  if (is_entry (self->rules) && walk->n_gapless == walk->n_frames)
    walk->end = CAPSYM_WALK_AT_ENTRY;
  else if (has_reached_start_code (self))
    {
      walk->end = CAPSYM_WALK_AT_START_CODE;
      walk->n_frames = walk->n_gapless;
    }
  else if (self->rules->kind == CAPSYM_RULES_NO_FILE && !is_at_limit)
    walk->end = CAPSYM_WALK_IN_MISSING_FILE;
  else
    walk->end = CAPSYM_WALK_CUT;
}

/* @rules are those of @frame, or NULL. */
static inline void
start (Walker *self, const CapsymStackFrame *frame, const CapsymUnwindRules *rules)
{
  CapsymWalk *walk = self->walk;

  self->rules = rules != NULL ? rules : &no_rules;
  walk->frames[0] = *frame;
  walk->n_frames = 1;
  walk->missed_slot = 0;
  walk->n_gapless = G_MAXUINT;
  walk->is_inferred = walk->is_in_doubt = FALSE;
}

static void
try_walk (CapsymWalk *walk, CapsymRuleCache *cache, const CapsymUnwindState *state,
          const CapsymStackFrame *frame, guint max_frames)
{
  Walker self = { walk, cache, state->stack.machine, *state, NULL, max_frames };

  start (&self, frame, capsym_rule_cache_find (cache, frame->address, !frame->is_exact));
  walk->missed_slot = follow_copy (&self);
  walk->n_gapless = walk->n_frames;
  walk->end = CAPSYM_WALK_CUT;
  if (walk->n_frames < max_frames)
    judge_end (&self, FALSE);
}

void
capsym_walk_run (CapsymWalk *walk, CapsymRuleCache *cache, const CapsymMachine *machine,
                 const CapsymUserState *sample)
{
  Walker self
      = { walk, cache, machine, { { machine, 0, sample->stack } }, NULL, CAPSYM_MAX_STACK_DEPTH };
  CapsymCursor chain = sample->chain;

  /* Without registers, the leaf's rules could only tell that the stack ends there. */
  const gboolean needs_rules
      = sample->perf_mask != 0 || !capsym_rule_cache_is_called_code (cache, sample->pc);

  start (&self, &(CapsymStackFrame){ sample->pc, .is_exact = TRUE },
         needs_rules ? capsym_rule_cache_find (cache, sample->pc, FALSE) : NULL);
  if (machine != NULL && sample->perf_mask != 0)
    self.state.registers
        = capsym_machine_read_registers (machine, sample->perf_mask, sample->registers);

  if (machine != NULL && sample->stack.left > 0
      && capsym_registers_get (&self.state.registers, machine->sp, &self.state.stack.address))
    {
      self.lacks_registers = !(self.state.registers.known >> machine->fp & 1);

      const CapsymUnwindState from_leaf = self.state;
      const guint64 slot = walk->missed_slot = follow_copy (&self);

      walk->stack_address = self.state.stack.address;
      walk->is_in_doubt = slot == 0 && self.lacks_registers;

      if (slot != 0 && chain.left > 0)
        chain = find_rest_of_chain (&self, from_leaf, chain, slot);
      else
        chain.left = 0;
    }
  else
    add_caller_from_link (&self);

  const gboolean is_at_limit
      = chain.left > 0 && follow_chain (&self, chain) && sample->is_chain_full;
  walk->n_gapless = MIN (walk->n_gapless, walk->n_frames);
  judge_end (&self, is_at_limit || walk->n_frames == CAPSYM_MAX_STACK_DEPTH);
}
