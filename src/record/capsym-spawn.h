/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-version.h"
#include <gio/gio.h>

G_BEGIN_DECLS

#define CAPSYM_TYPE_SPAWN (capsym_spawn_get_type ())

/**
 * CapsymSpawn:
 *
 * A command to record. It gets this process's environment, folder, terminal and descriptors, with
 * whatever is changed here.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymSpawn, capsym_spawn, CAPSYM, SPAWN, GObject)

/**
 * capsym_spawn_new:
 * @argv: (array zero-terminated=1) (element-type filename): the program, which is looked for in the
 *   command's `PATH`, and its arguments
 *
 * Returns: (transfer full): a new command
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymSpawn *capsym_spawn_new (const char *const *argv);

/**
 * capsym_spawn_set_folder:
 * @self: a command
 * @folder: (type filename) (nullable): where it starts
 *
 * Sets the working directory of the command.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_spawn_set_folder (CapsymSpawn *self, const char *folder);

/**
 * capsym_spawn_setenv:
 * @self: a command
 * @variable: (type filename): a name without `=`
 * @value: (type filename) (nullable): its value, or %NULL to remove it
 *
 * Sets or removes a variable in the environment of the command.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_spawn_setenv (CapsymSpawn *self, const char *variable, const char *value);

/**
 * capsym_spawn_pass_fd:
 * @self: a command
 * @fd: a descriptor, which is duplicated
 *
 * Returns: the number that the descriptor has in the command, or -1 with `errno` set
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
int capsym_spawn_pass_fd (CapsymSpawn *self, int fd);

/**
 * capsym_spawn_set_output:
 * @self: a command
 * @fd: where its standard output and standard error go; it is duplicated until @self is freed
 *
 * Returns: %FALSE with `errno` set if it cannot be duplicated
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_spawn_set_output (CapsymSpawn *self, int fd);

G_END_DECLS
