/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-expression-private.h"

#include <dwarf.h>

#define MAX_DEPTH 32

/* The size of a branch, from whose end its distance counts. */
#define BRANCH_SIZE 3

typedef struct
{
  const CapsymFrameState *state;
  guint64 values[MAX_DEPTH];
  guint depth;
  gboolean is_value;
  gboolean has_failed;
} Evaluation;

static void
push (Evaluation *self, guint64 value)
{
  if (self->depth < MAX_DEPTH)
    self->values[self->depth++] = capsym_machine_cut (self->state->stack->machine, value);
  else
    self->has_failed = TRUE;
}

static guint64
peek (Evaluation *self, guint64 below_top)
{
  self->has_failed |= below_top >= self->depth;
  return self->has_failed ? 0 : self->values[self->depth - 1 - below_top];
}

static guint64
pop (Evaluation *self)
{
  const guint64 value = peek (self, 0);
  self->depth -= !self->has_failed;
  return value;
}

static gint64
extend_sign (const Evaluation *self, guint64 value)
{
  return self->state->stack->machine->word_size == 4 ? (gint32)value : (gint64)value;
}

static void
push_register (Evaluation *self, guint64 number, guint64 offset)
{
  guint64 value = 0;
  self->has_failed |= !capsym_registers_get (self->state->registers, number, &value);
  push (self, value + offset);
}

/* Any operator that is not known ends up here. */
static void
apply_binary (Evaluation *self, guint8 atom)
{
  const guint64 right = pop (self), left = pop (self);
  const gint64 signed_left = extend_sign (self, left), signed_right = extend_sign (self, right);

  switch (atom)
    {
    case DW_OP_plus:
      push (self, left + right);
      break;
    case DW_OP_minus:
      push (self, left - right);
      break;
    case DW_OP_mul:
      push (self, left * right);
      break;
    case DW_OP_and:
      push (self, left & right);
      break;
    case DW_OP_or:
      push (self, left | right);
      break;
    case DW_OP_xor:
      push (self, left ^ right);
      break;
    case DW_OP_shl:
      push (self, right < 64 ? left << right : 0);
      break;
    case DW_OP_shr:
      push (self, right < 64 ? left >> right : 0);
      break;
    case DW_OP_shra:
      push (self, signed_left >> MIN (right, 63));
      break;
    case DW_OP_eq:
      push (self, left == right);
      break;
    case DW_OP_ne:
      push (self, left != right);
      break;
    case DW_OP_lt:
      push (self, signed_left < signed_right);
      break;
    case DW_OP_le:
      push (self, signed_left <= signed_right);
      break;
    case DW_OP_gt:
      push (self, signed_left > signed_right);
      break;
    case DW_OP_ge:
      push (self, signed_left >= signed_right);
      break;
    case DW_OP_swap:
      push (self, right);
      push (self, left);
      break;
    default:
      self->has_failed = TRUE;
    }
}

static void
apply (Evaluation *self, const Dwarf_Op *op)
{
  guint64 word;

  switch (op->atom)
    {
    case DW_OP_call_frame_cfa:
      push (self, self->state->cfa);
      break;
    case DW_OP_plus_uconst:
      push (self, pop (self) + op->number);
      break;
    case DW_OP_lit0 ... DW_OP_lit31:
      push (self, op->atom - DW_OP_lit0);
      break;
    case DW_OP_const1u ... DW_OP_consts:
      push (self, op->number);
      break;
    case DW_OP_breg0 ... DW_OP_breg31:
      push_register (self, op->atom - DW_OP_breg0, op->number);
      break;
    case DW_OP_bregx:
      push_register (self, op->number, op->number2);
      break;
    case DW_OP_regx:
      push_register (self, op->number, 0);
      self->is_value = TRUE;
      break;
    case DW_OP_stack_value:
      self->is_value = TRUE;
      break;
    case DW_OP_deref:
      self->has_failed |= !capsym_stack_copy_read (self->state->stack, pop (self), &word);
      push (self, word);
      break;
    case DW_OP_dup:
      push (self, peek (self, 0));
      break;
    case DW_OP_over:
      push (self, peek (self, 1));
      break;
    case DW_OP_pick:
      push (self, peek (self, op->number));
      break;
    case DW_OP_drop:
      pop (self);
      break;
    case DW_OP_neg:
      push (self, -pop (self));
      break;
    case DW_OP_not:
      push (self, ~pop (self));
      break;
    case DW_OP_nop:
      break;
    default:
      apply_binary (self, op->atom);
    }
}

/* The operation that the branch at @index leads to, or @n_ops. The CFA that is pushed before a
 * register's expression has no offset in it. */
static gsize
find_target (const Dwarf_Op *ops, gsize n_ops, gsize index)
{
  const guint64 offset = ops[index].offset + BRANCH_SIZE + (gint16)ops[index].number;
  gsize target = 0;

  while (target < n_ops
         && (ops[target].offset < offset || ops[target].atom == DW_OP_call_frame_cfa))
    target++;
  return target;
}

gboolean
capsym_expression_evaluate (const Dwarf_Op *ops, gsize n_ops, const CapsymFrameState *state,
                            guint64 *result, gboolean *is_value)
{
  Evaluation self;
  gsize index = 0;

  self.state = state;
  self.depth = 0;
  self.is_value = self.has_failed = FALSE;
  for (guint steps = 0; index < n_ops && !self.has_failed; steps++)
    {
      const guint8 atom = ops[index].atom;

      if (steps == CAPSYM_MAX_EXPRESSION_STEPS)
        return FALSE;
      if (atom == DW_OP_skip || atom == DW_OP_bra)
        index
            = atom == DW_OP_skip || pop (&self) != 0 ? find_target (ops, n_ops, index) : index + 1;
      else
        apply (&self, &ops[index++]);
    }
  *result = pop (&self);
  *is_value = self.is_value;
  return !self.has_failed;
}
