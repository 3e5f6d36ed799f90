/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "symbols/capsym-module-kind.h"
#include "symbols/capsym-problem.h"

G_BEGIN_DECLS

/**
 * CapsymVerification:
 * @CAPSYM_VERIFICATION_NONE: no file was used, or a later capsym stored the reason
 * @CAPSYM_VERIFICATION_HELD: the recorder held the file while it was mapped
 * @CAPSYM_VERIFICATION_BUILD_ID: its build id matches
 * @CAPSYM_VERIFICATION_SYSROOT: it is from the sysroot that the user gave
 * @CAPSYM_VERIFICATION_INODE: its inode and time match
 * @CAPSYM_VERIFICATION_SAME_BOOT: it was read on the boot of the recording
 * @CAPSYM_VERIFICATION_GIVEN: the user gave it
 * @CAPSYM_VERIFICATION_EMBEDDED: the capture holds it
 *
 * Why the file that gave a module's names is the one that ran.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_VERIFICATION_NONE,
  CAPSYM_VERIFICATION_HELD,
  CAPSYM_VERIFICATION_BUILD_ID,
  CAPSYM_VERIFICATION_SYSROOT,
  CAPSYM_VERIFICATION_INODE,
  CAPSYM_VERIFICATION_SAME_BOOT,
  CAPSYM_VERIFICATION_GIVEN,
  CAPSYM_VERIFICATION_EMBEDDED,
} CapsymVerification;

#define CAPSYM_TYPE_MODULE_INFO (capsym_module_info_get_type ())

/**
 * CapsymModuleInfo:
 *
 * How well one module of a capture is named, and why. It never changes. Its strings are for people
 * to read: translated, UTF-8 without control characters, and not escaped for markup.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymModuleInfo, capsym_module_info, CAPSYM, MODULE_INFO, GObject)

/**
 * capsym_module_info_get_path:
 * @self: a module
 *
 * Returns: its path, or a word such as `[kernel]`
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_module_info_get_path (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_n_frames:
 * @self: a module
 *
 * Returns: the number of addresses in stacks that lie in it
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_module_info_get_n_frames (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_n_named_frames:
 * @self: a module
 *
 * Returns: how many of those have a name that is no placeholder
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_module_info_get_n_named_frames (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_verified:
 * @self: a module
 *
 * Returns: (nullable): why the file that gave the names is the one that ran
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_module_info_get_verified (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_names_from:
 * @self: a module
 *
 * Returns: (nullable): the table that gave the names, such as `symtab` or `kallsyms`
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_module_info_get_names_from (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_reason:
 * @self: a module
 *
 * Returns: (nullable): why names are missing, or %NULL if none is
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_module_info_get_reason (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_remedy:
 * @self: a module
 *
 * Returns: (nullable): what to do about missing names, if anything can be done
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_module_info_get_remedy (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_build_id:
 * @self: a module
 *
 * Returns: (nullable): its build id in hexadecimal
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_module_info_get_build_id (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_debug_file:
 * @self: a module
 *
 * Returns: (nullable): the separate file that gave its debug information
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_module_info_get_debug_file (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_lines_problem:
 * @self: a module
 *
 * Returns: (nullable): why its source lines could not be read
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
const char *capsym_module_info_get_lines_problem (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_kind:
 * @self: a module
 *
 * Returns: what kind of code it is
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymModuleKind capsym_module_info_get_kind (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_problem:
 * @self: a module
 *
 * Returns: what capsym_module_info_get_reason() puts into words
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymProblem capsym_module_info_get_problem (CapsymModuleInfo *self);

/**
 * capsym_module_info_get_verification:
 * @self: a module
 *
 * Returns: what capsym_module_info_get_verified() puts into words
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymVerification capsym_module_info_get_verification (CapsymModuleInfo *self);

G_END_DECLS
