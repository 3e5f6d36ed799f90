/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decodes x86 with Zydis and arm64 with Capstone, on any machine. */
#pragma once

#include "base/capsym-private.h"

typedef struct _CapsymDisassembler CapsymDisassembler;

typedef struct
{
  char text[256];
  guint size;
  gboolean has_target;
  guint64 target; /* where it branches to, or the pointer through which it does */
} CapsymInstruction;

/* @architecture is a module's, or NULL. */
CapsymDisassembler *capsym_disassembler_new (const char *architecture);
void capsym_disassembler_free (CapsymDisassembler *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymDisassembler, capsym_disassembler_free)

gboolean capsym_disassembler_can_decode (const CapsymDisassembler *self);

/* Takes at least one of the @size bytes. What it cannot decode is `.byte`. */
CapsymInstruction capsym_disassembler_decode (const CapsymDisassembler *self, const guint8 *bytes,
                                              gsize size, guint64 vaddr);
