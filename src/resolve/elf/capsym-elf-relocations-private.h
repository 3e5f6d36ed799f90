/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the dynamic linker will write into a file's pointers. */
#pragma once

#include "files/capsym-elf-private.h"

typedef struct _CapsymRelocations CapsymRelocations;

/* Borrows @elf, and reads nothing until asked. */
CapsymRelocations *capsym_relocations_new (const CapsymElf *elf);
void capsym_relocations_free (CapsymRelocations *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymRelocations, capsym_relocations_free)

/* The name of the symbol that the pointer at @vaddr will lead to, or NULL. */
const char *capsym_relocations_get_symbol (CapsymRelocations *self, guint64 vaddr);

/* The address in this file that it will lead to, or 0. */
guint64 capsym_relocations_get_pointer (CapsymRelocations *self, guint64 vaddr);

/* The pointer that entry @index of the PLT's own relocations is for, or 0. */
guint64 capsym_relocations_get_plt_slot (CapsymRelocations *self, guint64 index);
