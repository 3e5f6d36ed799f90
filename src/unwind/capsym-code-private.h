/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the instructions of a mapped file, a block at a time. It stays on one thread. */
#pragma once

#include "files/capsym-file-private.h"
#include "unwind/capsym-machine-private.h"
#include "unwind/capsym-x86-private.h"

#define CAPSYM_CODE_BLOCK_SIZE 1024

/* Zeroed but for its first two members, it is ready for use. */
typedef struct
{
  const CapsymMachine *machine;
  const CapsymFile *file;
  guint64 block_offset;
  gsize block_size;
  guint8 block[CAPSYM_CODE_BLOCK_SIZE];
} CapsymCode;

/* An instruction of any machine. */
typedef struct
{
  CapsymFlow flow;
  guint64 next;   /* the file offset after it */
  guint64 target; /* the file offset that it leads to, if it holds one; else 0 */
  union
  {
    CapsymX86Instruction x86;
    guint32 aarch64;
  };
} CapsymInstruction;

/* Up to @size bytes, fewer where the file ends. They are valid until the next read. */
CapsymCursor capsym_code_read (CapsymCode *self, guint64 file_offset, gsize size);

gboolean capsym_code_matches (CapsymCode *self, guint64 file_offset, const char *bytes, gsize size);
gboolean capsym_code_decode (CapsymCode *self, guint64 file_offset, CapsymInstruction *out);
gboolean capsym_code_is_padding (const CapsymCode *self, const CapsymInstruction *instruction);

/* Whether a call instruction ends at @file_offset. */
gboolean capsym_code_follows_call (CapsymCode *self, guint64 file_offset);
