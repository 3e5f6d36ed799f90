/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-version.h"

#include <gio/gio.h>

G_BEGIN_DECLS

/**
 * CapsymProblem:
 * @CAPSYM_PROBLEM_NONE: all of its frames have names
 * @CAPSYM_PROBLEM_OTHER: a reason that a later capsym stored
 * @CAPSYM_PROBLEM_NOT_BUNDLED: the capture has no symbols
 * @CAPSYM_PROBLEM_NOT_IN_TABLE: the embedded symbols leave its addresses out
 * @CAPSYM_PROBLEM_FILE_MISSING: its file was not found
 * @CAPSYM_PROBLEM_FILE_UNREADABLE: its file cannot be read
 * @CAPSYM_PROBLEM_FILE_DIFFERS: the file at its path is not the one that ran
 * @CAPSYM_PROBLEM_FILE_UNVERIFIED: nothing shows that the file at its path is the one that ran
 * @CAPSYM_PROBLEM_BAD_ELF: its file is not a usable ELF file
 * @CAPSYM_PROBLEM_STRIPPED: its file is stripped, and no debug file was found
 * @CAPSYM_PROBLEM_NO_SYMBOL: no symbol covers some of its code
 * @CAPSYM_PROBLEM_OTHER_VDSO: it is the vdso of a kernel that was not running where the capture
 *   was bundled
 * @CAPSYM_PROBLEM_NO_FILE: the kernel provides it, without symbols
 * @CAPSYM_PROBLEM_UNMAPPED: no recorded map covers its addresses
 * @CAPSYM_PROBLEM_MAPS_LOST: records of maps were lost
 * @CAPSYM_PROBLEM_NO_JIT_NAMES: no perf map or jitdump describes it
 * @CAPSYM_PROBLEM_JIT_REFUSED: its perf map or jitdump was not used
 * @CAPSYM_PROBLEM_KERNEL_HIDDEN: kallsyms hid every address
 * @CAPSYM_PROBLEM_OTHER_KERNEL: the capture has no kernel symbols, and was bundled on another boot
 * @CAPSYM_PROBLEM_KERNEL_SKIPPED: kernel names were left out on request
 * @CAPSYM_PROBLEM_NO_KERNEL_SYMBOL: no kernel symbol covers its addresses
 * @CAPSYM_PROBLEM_NO_GUEST_SYMBOLS: no symbols were given for the guest
 * @CAPSYM_PROBLEM_DEBUG_FILE_DIFFERS: its file is stripped, and the debug file is of another build
 * @CAPSYM_PROBLEM_DEBUG_FILE_DAMAGED: its file is stripped, and the debug file is damaged
 * @CAPSYM_PROBLEM_ONLY_DEBUG_FILE: its debug file was found, but its own file is needed too
 * @CAPSYM_PROBLEM_PARSER_FAILED: the worker process that parsed its file crashed or reached a limit
 *
 * Why a module lacks names. Later releases may add values.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_PROBLEM_NONE,
  CAPSYM_PROBLEM_OTHER,
  CAPSYM_PROBLEM_NOT_BUNDLED,
  CAPSYM_PROBLEM_NOT_IN_TABLE,
  CAPSYM_PROBLEM_FILE_MISSING,
  CAPSYM_PROBLEM_FILE_UNREADABLE,
  CAPSYM_PROBLEM_FILE_DIFFERS,
  CAPSYM_PROBLEM_FILE_UNVERIFIED,
  CAPSYM_PROBLEM_BAD_ELF,
  CAPSYM_PROBLEM_STRIPPED,
  CAPSYM_PROBLEM_NO_SYMBOL,
  CAPSYM_PROBLEM_OTHER_VDSO,
  CAPSYM_PROBLEM_NO_FILE,
  CAPSYM_PROBLEM_UNMAPPED,
  CAPSYM_PROBLEM_MAPS_LOST,
  CAPSYM_PROBLEM_NO_JIT_NAMES,
  CAPSYM_PROBLEM_JIT_REFUSED,
  CAPSYM_PROBLEM_KERNEL_HIDDEN,
  CAPSYM_PROBLEM_OTHER_KERNEL,
  CAPSYM_PROBLEM_KERNEL_SKIPPED,
  CAPSYM_PROBLEM_NO_KERNEL_SYMBOL,
  CAPSYM_PROBLEM_NO_GUEST_SYMBOLS,
  CAPSYM_PROBLEM_DEBUG_FILE_DIFFERS,
  CAPSYM_PROBLEM_DEBUG_FILE_DAMAGED,
  CAPSYM_PROBLEM_ONLY_DEBUG_FILE,
  CAPSYM_PROBLEM_PARSER_FAILED,
} CapsymProblem;

G_END_DECLS
