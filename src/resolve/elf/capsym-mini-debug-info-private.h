/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* MiniDebugInfo: a symbol table that some distributions leave, xz-compressed, in stripped files. */
#pragma once

#include "files/capsym-elf-private.h"

/* The ELF file in `.gnu_debugdata`. Without that section, NULL and no error. */
CapsymElf *capsym_elf_open_mini_debug_info (const CapsymElf *elf, GError **error);
