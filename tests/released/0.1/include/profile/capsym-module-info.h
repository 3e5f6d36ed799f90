#pragma once

#include "capsym-version.h"
#include <gio/gio.h>

G_BEGIN_DECLS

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

G_END_DECLS
