/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A dialog that lists the running programs. It emits `picked` with a pid and a name. */
#pragma once

#include "app/capsym-app-private.h"

#define CAPSYM_TYPE_PROCESS_PICKER (capsym_process_picker_get_type ())
G_DECLARE_FINAL_TYPE (CapsymProcessPicker, capsym_process_picker, CAPSYM, PROCESS_PICKER, AdwWindow)
