/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capsym-version.h"

#include <gio/gio.h>

G_BEGIN_DECLS

/**
 * CapsymModuleKind:
 * @CAPSYM_MODULE_UNKNOWN: addresses that no map covers
 * @CAPSYM_MODULE_USER: a program or a library
 * @CAPSYM_MODULE_JIT: code that was generated at run time
 * @CAPSYM_MODULE_KERNEL: the kernel's image
 * @CAPSYM_MODULE_KERNEL_MODULE: a loadable kernel module
 * @CAPSYM_MODULE_BPF: BPF programs
 * @CAPSYM_MODULE_GUEST: code of a virtual machine
 * @CAPSYM_MODULE_DATA: no code, but variables or other memory that samples touched
 *
 * What kind of code a module is.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_MODULE_UNKNOWN,
  CAPSYM_MODULE_USER,
  CAPSYM_MODULE_JIT,
  CAPSYM_MODULE_KERNEL,
  CAPSYM_MODULE_KERNEL_MODULE, /*< nick=module >*/
  CAPSYM_MODULE_BPF,
  CAPSYM_MODULE_GUEST,
  CAPSYM_MODULE_DATA,
} CapsymModuleKind;

G_END_DECLS
