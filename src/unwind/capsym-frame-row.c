/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-frame-row-private.h"

#include <dwarf.h>

/* Three instructions have their first operand in the low bits of the opcode. */
#define OPERAND_MASK 0x3f

/* AArch64's DW_CFA_AARCH64_negate_ra_state_with_pc, which older headers lack. */
#define NEGATE_SIGNING_WITH_PC 0x2c

typedef struct
{
  const CapsymFrameTable *table;
  const CapsymFrameEntry *entry;
  CapsymCursor code;
  guint64 location;
  CapsymFrameRow *row;
  CapsymFrameRow initial; /* what the common entry's instructions gave */
  guint n_remembered;
  CapsymFrameRow remembered[CAPSYM_MAX_REMEMBERED_ROWS];
} Program;

static guint64
take_unsigned (Program *self)
{
  return capsym_cursor_leb128 (&self->code, FALSE);
}

static guint64
take_factored (Program *self, gboolean is_signed)
{
  return capsym_cursor_leb128 (&self->code, is_signed) * (guint64)self->entry->data_factor;
}

static CapsymRule
take_expression (Program *self, CapsymRuleKind kind)
{
  const CapsymCursor bytes = capsym_cursor_take_part (&self->code, take_unsigned (self), 1);

  return (CapsymRule){ kind, bytes.left, .expression = bytes.at };
}

/* For an instruction that sets a register's rule, once that register has been taken. */
static CapsymRule
take_rule (Program *self, guint8 opcode, guint64 number)
{
  switch (opcode)
    {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
      return (CapsymRule){ CAPSYM_RULE_AT_OFFSET,
                           .number = take_factored (self, opcode == DW_CFA_offset_extended_sf) };
    case DW_CFA_GNU_negative_offset_extended:
      return (CapsymRule){ CAPSYM_RULE_AT_OFFSET, .number = -take_factored (self, FALSE) };
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
      return (CapsymRule){ CAPSYM_RULE_IS_OFFSET,
                           .number = take_factored (self, opcode == DW_CFA_val_offset_sf) };
    case DW_CFA_register:
      return (CapsymRule){ CAPSYM_RULE_IN_REGISTER, .number = take_unsigned (self) };
    case DW_CFA_expression:
      return take_expression (self, CAPSYM_RULE_AT_EXPRESSION);
    case DW_CFA_val_expression:
      return take_expression (self, CAPSYM_RULE_IS_EXPRESSION);
    case DW_CFA_undefined:
      return (CapsymRule){ CAPSYM_RULE_UNDEFINED };
    case DW_CFA_restore_extended:
      return number < CAPSYM_MAX_REGISTERS ? self->initial.registers[number] : (CapsymRule){ 0 };
    case DW_CFA_same_value:
      return (CapsymRule){ CAPSYM_RULE_SAME };
    default:
      capsym_cursor_take (&self->code, G_MAXUINT64);
      return (CapsymRule){ 0 };
    }
}

static void
set_rule (Program *self, guint8 opcode, guint64 number)
{
  const CapsymRule rule = take_rule (self, opcode, number);

  if (number < CAPSYM_MAX_REGISTERS)
    self->row->registers[number] = rule;
}

static void
define_cfa (Program *self, guint8 opcode)
{
  CapsymFrameRow *row = self->row;

  if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_register)
    {
      row->cfa = (CapsymRule){ CAPSYM_RULE_IN_REGISTER };
      row->cfa_register = take_unsigned (self);
    }
  if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
    row->cfa_offset = take_unsigned (self);
  else if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
    row->cfa_offset = take_factored (self, TRUE);
}

static void
advance (Program *self, guint64 distance)
{
  self->location = capsym_address_add (self->location, distance * self->entry->code_factor);
}

static gboolean
run_extended (Program *self, guint8 opcode)
{
  switch (opcode)
    {
    case DW_CFA_nop:
      break;

    /* These say whether a return address is signed, and a signature is removed in any case. */
    case DW_CFA_AARCH64_negate_ra_state:
    case NEGATE_SIGNING_WITH_PC:
      return self->table->elf->header.e_machine == EM_AARCH64;
    case DW_CFA_GNU_args_size:
      take_unsigned (self);
      break;
    case DW_CFA_set_loc:
      self->location = capsym_frame_table_take_address (self->table, &self->code,
                                                        self->entry->address_encoding);
      break;
    case DW_CFA_advance_loc1:
      advance (self, capsym_cursor_u8 (&self->code));
      break;
    case DW_CFA_advance_loc2:
      advance (self, capsym_cursor_u16 (&self->code));
      break;
    case DW_CFA_advance_loc4:
      advance (self, capsym_cursor_u32 (&self->code));
      break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
      define_cfa (self, opcode);
      break;
    case DW_CFA_def_cfa_expression:
      self->row->cfa = take_expression (self, CAPSYM_RULE_IS_EXPRESSION);
      break;
    case DW_CFA_remember_state:
      if (self->n_remembered == CAPSYM_MAX_REMEMBERED_ROWS)
        return FALSE;
      self->remembered[self->n_remembered++] = *self->row;
      break;
    case DW_CFA_restore_state:
      if (self->n_remembered == 0)
        return FALSE;
      *self->row = self->remembered[--self->n_remembered];
      break;
    default:
      set_rule (self, opcode, take_unsigned (self));
    }
  return TRUE;
}

static gboolean
run (Program *self, CapsymCursor code, guint64 vaddr)
{
  self->code = code;
  while (self->code.left > 0 && self->location <= vaddr)
    {
      const guint8 byte = capsym_cursor_u8 (&self->code);
      const guint8 opcode = byte & ~OPERAND_MASK, operand = byte & OPERAND_MASK;

      if (opcode == DW_CFA_advance_loc)
        advance (self, operand);
      else if (opcode != DW_CFA_extended)
        set_rule (self, opcode == DW_CFA_offset ? DW_CFA_offset_extended : DW_CFA_restore_extended,
                  operand);
      else if (!run_extended (self, byte))
        return FALSE;
    }
  return !self->code.overrun;
}

gboolean
capsym_frame_row_compute (CapsymFrameRow *row, const CapsymFrameTable *table,
                          const CapsymFrameEntry *entry, guint64 vaddr)
{
  Program self; /* not zeroed, since `remembered` is large */

  self.table = table;
  self.entry = entry;
  self.location = entry->extent.vaddr;
  self.row = row;
  self.n_remembered = 0;
  self.initial = *row = (CapsymFrameRow){ 0 };
  if (entry->common_instructions.left + entry->instructions.left > CAPSYM_MAX_FRAME_PROGRAM_SIZE
      || !run (&self, entry->common_instructions, vaddr))
    return FALSE;
  self.initial = *row;
  return run (&self, entry->instructions, vaddr);
}
