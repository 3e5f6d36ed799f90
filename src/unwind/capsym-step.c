/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-step-private.h"

/* @slot is set to where the value was looked for, if that was in memory. */
static gboolean
recover (const Dwarf_Op *ops, gsize n_ops, const CapsymFrameState *state, guint64 *value,
         guint64 *slot)
{
  gboolean is_value;

  if (!capsym_expression_evaluate (ops, n_ops, state, value, &is_value))
    return FALSE;
  if (is_value)
    return TRUE;
  *slot = *value;
  return capsym_stack_copy_read (state->stack, *slot, value);
}

static gboolean
step_by_expressions (CapsymUnwindState *self, const CapsymUnwindRules *rules)
{
  const CapsymMachine *machine = self->stack.machine;
  CapsymFrameState state = { &self->stack, &self->registers };
  CapsymRegisters caller = self->registers;
  const Dwarf_Op *ops = rules->ops + rules->n_cfa_ops;
  gboolean is_value;
  guint64 value;

  if (!capsym_expression_evaluate (rules->ops, rules->n_cfa_ops, &state, &value, &is_value))
    return FALSE;
  state.cfa = value;
  capsym_registers_set (&caller, machine->sp, state.cfa);
  for (guint i = 0; i < machine->n_registers; ops += rules->n_ops[i++])
    {
      guint64 slot = 0;

      if (rules->n_ops[i] == 0)
        continue;
      if (recover (ops, rules->n_ops[i], &state, &value, &slot))
        capsym_registers_set (&caller, i, value);

      /* Compilers leave a rule in force after the epilogue has popped its register. Its slot then
       * lies below the stack pointer, and the register keeps its value. */
      else if (slot == 0 || slot >= self->stack.address || i == rules->return_register)
        capsym_registers_forget (&caller, i);
      if (i == rules->return_register)
        self->slot = slot;
    }
  if ((rules->return_register == machine->pc && rules->n_ops[machine->pc] == 0)
      || !capsym_registers_get (&caller, rules->return_register, &value))
    return FALSE;

  capsym_registers_set (&caller, machine->pc, value);
  if (machine->link != 0 && rules->kind != CAPSYM_RULES_SIGNAL)
    capsym_registers_forget (&caller, machine->link);
  self->registers = caller;
  return TRUE;
}

static gboolean
step_by_offsets (CapsymUnwindState *self, const CapsymUnwindRules *rules)
{
  const CapsymMachine *machine = self->stack.machine;
  const CapsymSavedRegister *saved_pc = capsym_rules_find_saved (rules, rules->return_register);
  CapsymRegisters *registers = &self->registers;
  guint64 cfa = 0, pc, value;
  const gboolean has_cfa = capsym_registers_get (registers, rules->cfa_register, &cfa);

  cfa = capsym_machine_cut (machine, cfa + rules->cfa_offset);
  if (!has_cfa && rules->n_saved > 0)
    return FALSE;
  if (saved_pc != NULL)
    self->slot = cfa + saved_pc->offset;
  if (saved_pc != NULL ? !capsym_stack_copy_read (&self->stack, self->slot, &pc)
                       : rules->return_register == machine->pc
                             || !capsym_registers_get (registers, rules->return_register, &pc))
    return FALSE;

  capsym_registers_set (registers, machine->sp, cfa);
  if (!has_cfa)
    capsym_registers_forget (registers, machine->sp);

  /* As with expressions, a register whose slot is below the stack pointer keeps its value. */
  for (const CapsymSavedRegister *saved = rules->saved; saved < rules->saved + rules->n_saved;
       saved++)
    if (capsym_stack_copy_read (&self->stack, cfa + saved->offset, &value))
      capsym_registers_set (registers, saved->number, value);
    else if (cfa + saved->offset >= self->stack.address)
      capsym_registers_forget (registers, saved->number);

  capsym_registers_set (registers, machine->pc, pc);

  if (machine->link != 0 && rules->kind != CAPSYM_RULES_SIGNAL)
    capsym_registers_forget (registers, machine->link);
  return TRUE;
}

gboolean
capsym_step_by_rules (CapsymUnwindState *self, const CapsymUnwindRules *rules)
{
  self->slot = 0;
  return rules->n_cfa_ops == 0 ? step_by_offsets (self, rules) : step_by_expressions (self, rules);
}

gboolean
capsym_step_by_frame_pointer (CapsymUnwindState *self)
{
  const CapsymMachine *machine = self->stack.machine;
  guint64 fp, sp = self->stack.address, caller_fp, pc;

  /* A frame pointer that leads below the copy may be on another stack, as in Go. One that leads
   * back into the part that has been unwound is no frame pointer. */
  self->slot = 0;
  capsym_registers_get (&self->registers, machine->sp, &sp);
  if (!capsym_registers_get (&self->registers, machine->fp, &fp) || fp == 0
      || (fp < sp && fp >= self->stack.address) || fp % machine->word_size != 0)
    return FALSE;
  self->slot = fp + machine->word_size;
  if (!capsym_stack_copy_read (&self->stack, fp, &caller_fp)
      || !capsym_stack_copy_read (&self->stack, self->slot, &pc))
    return FALSE;

  /* On a machine with a link register, the frame record may lie anywhere in the stack frame, so the
   * caller's stack pointer is unknown. */
  self->registers.known = 0;
  if (machine->link == 0)
    capsym_registers_set (&self->registers, machine->sp, fp + 2 * machine->word_size);
  capsym_registers_set (&self->registers, machine->fp,
                        caller_fp > fp || caller_fp < self->stack.address ? caller_fp : 0);
  capsym_registers_set (&self->registers, machine->pc, pc);
  return TRUE;
}

gboolean
capsym_step_out_of_trampoline (CapsymUnwindState *self)
{
  const CapsymMachine *machine = self->stack.machine;
  CapsymRegisters interrupted = { 0 };
  guint64 sp, value;

  if (!capsym_registers_get (&self->registers, machine->sp, &sp))
    return FALSE;
  for (guint i = 0; i < machine->n_registers; i++)
    {
      if (!capsym_stack_copy_read (
              &self->stack, sp + machine->trampoline.saved_offset + i * machine->word_size, &value))
        return FALSE;
      capsym_registers_set (&interrupted, machine->trampoline.saved[i], value);
    }
  self->registers = interrupted;
  return TRUE;
}

gboolean
capsym_step_out_of_stub (CapsymUnwindState *self, guint n_pushed)
{
  const CapsymMachine *machine = self->stack.machine;
  guint64 sp, pc;

  if (machine->link != 0)
    {
      if (!capsym_registers_get (&self->registers, machine->link, &pc))
        return FALSE;
      capsym_registers_forget (&self->registers, machine->link);
    }
  else
    {
      if (!capsym_registers_get (&self->registers, machine->sp, &sp)
          || !capsym_stack_copy_read (&self->stack, sp + n_pushed * machine->word_size, &pc))
        return FALSE;
      self->slot = sp + n_pushed * machine->word_size;
      capsym_registers_set (&self->registers, machine->sp,
                            sp + (n_pushed + 1) * machine->word_size);
    }
  capsym_registers_set (&self->registers, machine->pc, pc);
  return TRUE;
}
