/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A kernel module is an object file: its sections have no addresses until the kernel loads it, and
 * its debug information awaits relocation. */
#pragma once

#include "files/capsym-elf-private.h"

/* Gives each section its distance from the module's start. Those whose place is not known, such as
 * initialisation code, are put far beyond any module. */
void capsym_elf_object_lay_out (CapsymElf *self);

/* Relocates @bytes, which are the unpacked @section. FALSE if that cannot be done. */
gboolean capsym_elf_object_relocate (const CapsymElf *self, const CapsymSection *section,
                                     guint8 *bytes, gsize size);
