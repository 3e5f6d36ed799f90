/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-call-frames-private.h"

#include "unwind/capsym-frame-row-private.h"

#include <dwarf.h>

/* A real file has one or two, such as `_start` and `clone`. */
#define MAX_OUTERMOST_FUNCTIONS 256

struct _CapsymCallFrames
{
  const CapsymMachine *machine;
  CapsymFrameTable eh_frame;
  CapsymFrameTable debug_frame;
  gboolean has_unread_debug_frame;
};

CapsymCallFrames *
capsym_call_frames_new (const CapsymElf *elf, const CapsymMachine *machine)
{
  CapsymCallFrames *self = g_new (CapsymCallFrames, 1);

  *self = (CapsymCallFrames){ machine, .debug_frame = { elf }, TRUE };
  capsym_frame_table_init_eh_frame (&self->eh_frame, elf);
  return self;
}

void
capsym_call_frames_free (CapsymCallFrames *self)
{
  capsym_frame_table_clear (&self->eh_frame);
  capsym_frame_table_clear (&self->debug_frame);
  g_free (self);
}

void
capsym_call_frames_ignore_debug_frame (CapsymCallFrames *self)
{
  self->has_unread_debug_frame = FALSE;
}

/* `.debug_frame` only when needed, since it may have to be unpacked. */
static const CapsymFrameTable *
find_entry (CapsymCallFrames *self, guint64 vaddr, CapsymFrameEntry *entry)
{
  if (capsym_frame_table_find (&self->eh_frame, vaddr, entry))
    return &self->eh_frame;
  if (self->has_unread_debug_frame)
    capsym_frame_table_init_debug_frame (&self->debug_frame, self->eh_frame.elf);
  self->has_unread_debug_frame = FALSE;
  return capsym_frame_table_find (&self->debug_frame, vaddr, entry) ? &self->debug_frame : NULL;
}

static gboolean
is_small (guint64 offset)
{
  return offset == (guint64)(gint32)offset;
}

/* Offsets are far quicker to apply than expressions, and nearly every row has only those. */
static gboolean
express_by_offsets (const CapsymMachine *machine, const CapsymFrameRow *row,
                    CapsymUnwindRules *head)
{
  if (row->cfa.kind != CAPSYM_RULE_IN_REGISTER || row->cfa_register >= machine->n_registers
      || !is_small (row->cfa_offset))
    return FALSE;

  head->cfa_register = row->cfa_register;
  head->cfa_offset = (gint32)row->cfa_offset;
  for (guint i = 0; i < machine->n_registers; i++)
    {
      const CapsymRule *rule = &row->registers[i];

      if (rule->kind == CAPSYM_RULE_SAME || rule->kind == CAPSYM_RULE_UNDEFINED
          || (i == machine->sp && rule->kind == CAPSYM_RULE_IS_OFFSET && rule->number == 0))
        continue;
      if (rule->kind != CAPSYM_RULE_AT_OFFSET || !is_small (rule->number)
          || head->n_saved == CAPSYM_MAX_SAVED_REGISTERS)
        return FALSE;
      capsym_rules_add_saved (head, i, (gint32)rule->number);
    }
  return TRUE;
}

static gboolean
append_expression (GByteArray *ops, const CapsymElf *elf, const CapsymRule *rule)
{
  return capsym_expression_decode (
      capsym_cursor (rule->expression, rule->size, capsym_elf_is_swapped (elf->header.e_ident)),
      ops);
}

static gboolean
append_rule (GByteArray *ops, const CapsymElf *elf, const CapsymRule *rule)
{
  if (rule->kind == CAPSYM_RULE_SAME || rule->kind == CAPSYM_RULE_UNDEFINED)
    return TRUE;
  if (rule->kind == CAPSYM_RULE_IN_REGISTER)
    {
      capsym_expression_append (ops, DW_OP_regx, rule->number, 0, 0);
      return TRUE;
    }

  capsym_expression_append (ops, DW_OP_call_frame_cfa, 0, 0, 0);
  if (rule->kind == CAPSYM_RULE_AT_OFFSET || rule->kind == CAPSYM_RULE_IS_OFFSET)
    capsym_expression_append (ops, DW_OP_plus_uconst, rule->number, 0, 0);
  else if (!append_expression (ops, elf, rule))
    return FALSE;
  if (rule->kind == CAPSYM_RULE_IS_OFFSET || rule->kind == CAPSYM_RULE_IS_EXPRESSION)
    capsym_expression_append (ops, DW_OP_stack_value, 0, 0, rule->size);
  return TRUE;
}

static gboolean
express_by_expressions (const CapsymCallFrames *self, const CapsymFrameRow *row,
                        CapsymUnwindRules *head, GByteArray *ops)
{
  const CapsymElf *elf = self->eh_frame.elf;
  guint before = ops->len;

  if (row->cfa.kind == CAPSYM_RULE_IN_REGISTER)
    capsym_expression_append (ops, DW_OP_bregx, row->cfa_register, row->cfa_offset, 0);
  else if (row->cfa.kind != CAPSYM_RULE_IS_EXPRESSION || !append_expression (ops, elf, &row->cfa))
    return FALSE;
  head->n_cfa_ops = (ops->len - before) / sizeof (Dwarf_Op);

  for (guint i = 0; i < self->machine->n_registers; i++)
    {
      before = ops->len;
      if (!append_rule (ops, elf, &row->registers[i]))
        return FALSE;
      head->n_ops[i] = (ops->len - before) / sizeof (Dwarf_Op);
    }
  return head->n_cfa_ops > 0;
}

static void
reset (CapsymUnwindRules *head, const CapsymFrameEntry *entry)
{
  memset (head, 0, sizeof *head);
  head->return_register = entry->return_register;
}

CapsymUnwindRulesKind
capsym_call_frames_find (CapsymCallFrames *self, guint64 vaddr, CapsymUnwindRules *head,
                         GByteArray *rules)
{
  CapsymFrameEntry entry;
  const CapsymFrameTable *table = find_entry (self, vaddr, &entry);
  const guint size_before = rules->len;
  CapsymFrameRow row;

  if (table == NULL || entry.return_register >= self->machine->n_registers
      || !capsym_frame_row_compute (&row, table, &entry, vaddr))
    return CAPSYM_RULES_NONE;
  if (row.registers[entry.return_register].kind == CAPSYM_RULE_UNDEFINED)
    return CAPSYM_RULES_OUTERMOST;

  reset (head, &entry);
  if (!express_by_offsets (self->machine, &row, head))
    {
      reset (head, &entry);
      if (!express_by_expressions (self, &row, head, rules))
        {
          g_byte_array_set_size (rules, size_before);
          return CAPSYM_RULES_NONE;
        }
    }
  return entry.is_signal ? CAPSYM_RULES_SIGNAL : CAPSYM_RULES_CALL;
}

/* Errs towards TRUE, since it takes operands for instructions too. */
static gboolean
may_undefine (CapsymCursor instructions, guint8 number)
{
  for (gsize i = 1; i < instructions.left; i++)
    if (instructions.at[i - 1] == DW_CFA_undefined && (instructions.at[i] & 0x7f) == number)
      return TRUE;
  return FALSE;
}

GArray *
capsym_call_frames_list_outermost (CapsymCallFrames *self)
{
  GArray *extents = g_array_new (FALSE, FALSE, sizeof (CapsymExtent));
  gboolean is_whole = self->has_unread_debug_frame
                          ? capsym_elf_find_debug_section (self->eh_frame.elf, "frame") == NULL
                          : self->debug_frame.bytes == NULL;
  CapsymFrameEntry entry;
  guint64 offset = 0;

  while (is_whole && capsym_frame_table_next (&self->eh_frame, &offset, &entry))
    if (may_undefine (entry.common_instructions, entry.return_register)
        || may_undefine (entry.instructions, entry.return_register))
      is_whole = g_array_append_val (extents, entry.extent)->len <= MAX_OUTERMOST_FUNCTIONS;
  if (!is_whole || capsym_frame_table_has_more (&self->eh_frame, offset))
    g_array_append_vals (g_array_set_size (extents, 0), &(CapsymExtent){ 0, G_MAXUINT64 }, 1);
  return extents;
}
