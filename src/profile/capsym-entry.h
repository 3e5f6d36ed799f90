/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "symbols/capsym-module-kind.h"

G_BEGIN_DECLS

/**
 * CapsymKind:
 * @CAPSYM_KIND_UNKNOWN: code in no known module
 * @CAPSYM_KIND_USER: code of a program or a library
 * @CAPSYM_KIND_JIT: code that was generated at run time
 * @CAPSYM_KIND_KERNEL: code of a kernel, its modules or BPF programs
 * @CAPSYM_KIND_PROCESS: no code: a process, a thread, or the root of the call tree
 *
 * What a #CapsymEntry stands for.
 *
 * Since: 0.1
 */
typedef enum
{
  CAPSYM_KIND_UNKNOWN,
  CAPSYM_KIND_USER,
  CAPSYM_KIND_JIT,
  CAPSYM_KIND_KERNEL,
  CAPSYM_KIND_PROCESS,
} CapsymKind;

#define CAPSYM_TYPE_ENTRY (capsym_entry_get_type ())

/**
 * CapsymEntry:
 *
 * A function, module, source line, process or thread of a #CapsymProfile, with its weights. It
 * never changes, and may outlive the profile. Its strings are UTF-8 without control characters, but
 * are not escaped for markup.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymEntry, capsym_entry, CAPSYM, ENTRY, GObject)

/**
 * capsym_entry_get_name:
 * @self: an entry
 *
 * Returns: the name, or a placeholder such as `libfoo.so+0x1a40`
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_entry_get_name (CapsymEntry *self);

/**
 * capsym_entry_get_module:
 * @self: an entry
 *
 * Returns: the path of its module, a word such as `[kernel]`, or "" for a process
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_entry_get_module (CapsymEntry *self);

/**
 * capsym_entry_get_kind:
 * @self: an entry
 *
 * Returns: what it stands for
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymKind capsym_entry_get_kind (CapsymEntry *self);

/**
 * capsym_entry_get_self:
 * @self: an entry
 *
 * Returns: the weight of the stacks that end in it
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_entry_get_self (CapsymEntry *self);

/**
 * capsym_entry_get_total:
 * @self: an entry
 *
 * Returns: the weight of the stacks that hold it, each counted once
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_entry_get_total (CapsymEntry *self);

/**
 * capsym_entry_get_file:
 * @self: an entry
 *
 * Returns: (nullable): the source file of a stack frame or a line, if it is known
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_entry_get_file (CapsymEntry *self);

/**
 * capsym_entry_get_line:
 * @self: an entry
 *
 * Returns: the line in that file, or 0
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint32 capsym_entry_get_line (CapsymEntry *self);

/**
 * capsym_entry_get_module_kind:
 * @self: an entry
 *
 * Returns: the kind of its module, which tells more than capsym_entry_get_kind()
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymModuleKind capsym_entry_get_module_kind (CapsymEntry *self);

/**
 * capsym_entry_get_pid:
 * @self: an entry
 *
 * Returns: its process if it is a total by process or by thread, or else 0
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint32 capsym_entry_get_pid (CapsymEntry *self);

/**
 * capsym_entry_get_tid:
 * @self: an entry
 *
 * Returns: its thread if it is a total by thread, or else 0
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint32 capsym_entry_get_tid (CapsymEntry *self);

/**
 * capsym_entry_get_process_name:
 * @self: an entry
 *
 * Returns: (nullable): its process's name if it is a total by process or by thread
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_entry_get_process_name (CapsymEntry *self);

G_END_DECLS
