/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-code-private.h"

#include <elf.h>

/* A block starts this far before what was asked for, so that it also holds the preceding call. */
#define LOOK_BACK 16

#define MAX_CALL_SIZE 7

CapsymCursor
capsym_code_read (CapsymCode *self, guint64 file_offset, gsize size)
{
  if (file_offset >= self->file->size)
    return capsym_cursor (NULL, 0, FALSE);

  size = MIN (MIN (size, sizeof self->block - LOOK_BACK), self->file->size - file_offset);
  if (file_offset < self->block_offset
      || file_offset + size > self->block_offset + self->block_size)
    {
      self->block_offset = file_offset - MIN (file_offset, LOOK_BACK);
      self->block_size = MIN (sizeof self->block, self->file->size - self->block_offset);
      if (!capsym_file_read (self->file, self->block_offset, self->block, self->block_size))
        return capsym_cursor (NULL, self->block_size = 0, FALSE);
    }
  return capsym_cursor (self->block + (file_offset - self->block_offset), size,
                        G_BYTE_ORDER != G_LITTLE_ENDIAN);
}

gboolean
capsym_code_matches (CapsymCode *self, guint64 file_offset, const char *bytes, gsize size)
{
  const CapsymCursor code = capsym_code_read (self, file_offset, size);
  return size > 0 && code.left == size && memcmp (code.at, bytes, size) == 0;
}

/* The distance in the @n_bits of @word that start at bit @shift. */
static gint64
get_distance (guint32 word, guint shift, guint n_bits)
{
  return 4 * (gint64)((gint32)(word << (32 - shift - n_bits)) >> (32 - n_bits));
}

static void
decode_aarch64 (guint32 word, guint64 file_offset, CapsymInstruction *out)
{
  *out = (CapsymInstruction){ CAPSYM_FLOW_BRANCH, file_offset + 4, .aarch64 = word };
  if ((word & 0x7c000000) == 0x14000000) /* b, bl */
    {
      out->flow = word >> 31 ? CAPSYM_FLOW_CALL : CAPSYM_FLOW_JUMP;
      out->target = file_offset + get_distance (word, 0, 26);
    }
  else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
    out->target = file_offset + get_distance (word, 5, 19);
  else if ((word & 0x7e000000) == 0x36000000) /* tbz */
    out->target = file_offset + get_distance (word, 5, 14);
  else if ((word & 0xfeff0000) == 0xd63f0000) /* blr */
    out->flow = CAPSYM_FLOW_CALL;
  else if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) /* ret, retaa */
    out->flow = CAPSYM_FLOW_RETURN;
  else if ((word & 0xfe000000) == 0xd6000000 || (word & 0xffe00000) == 0xd4200000
           || word >> 16 == 0) /* br, brk, udf */
    out->flow = CAPSYM_FLOW_END;
  else
    out->flow = CAPSYM_FLOW_NEXT;
}

gboolean
capsym_code_decode (CapsymCode *self, guint64 file_offset, CapsymInstruction *out)
{
  CapsymCursor code = capsym_code_read (self, file_offset, CAPSYM_X86_MAX_SIZE);

  if (self->machine->elf_machine == EM_AARCH64)
    {
      decode_aarch64 (capsym_cursor_u32 (&code), file_offset, out);
      return !code.overrun;
    }
  if (!capsym_x86_decode (code, self->machine->word_size == 8, &out->x86))
    return FALSE;

  out->flow = out->x86.flow;
  out->next = file_offset + out->x86.size;
  out->target
      = out->flow == CAPSYM_FLOW_BRANCH || out->flow == CAPSYM_FLOW_JUMP || out->x86.opcode == 0xe8
            ? out->next + out->x86.immediate
            : 0;
  return TRUE;
}

gboolean
capsym_code_is_padding (const CapsymCode *self, const CapsymInstruction *instruction)
{
  if (self->machine->elf_machine == EM_AARCH64)
    return (instruction->aarch64 & 0xfffff01f) == 0xd503201f;
  return instruction->x86.opcode == 0x90 || instruction->x86.opcode == CAPSYM_X86_0F + 0x1f;
}

gboolean
capsym_code_follows_call (CapsymCode *self, guint64 file_offset)
{
  CapsymInstruction call;

  if (self->machine->elf_machine == EM_AARCH64)
    return capsym_code_decode (self, file_offset - 4, &call) && call.flow == CAPSYM_FLOW_CALL;

  const CapsymCursor code = capsym_code_read (self, file_offset - MAX_CALL_SIZE, MAX_CALL_SIZE);
  return code.left == MAX_CALL_SIZE
         && capsym_x86_ends_in_call (code.at, code.left, self->machine->word_size == 8);
}
