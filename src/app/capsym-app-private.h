/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What every file of the app needs. */
#pragma once

#include "config.h"

#include "capsym.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#define CAPSYM_APP_STANDARD_INPUT "/dev/stdin"
#define CAPSYM_APP_ID "org.capsym.Profiler"
#define CAPSYM_RESOURCE(name) "/org/capsym/Profiler/" name

#define CAPSYM_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline gboolean
capsym_is_same_function (CapsymEntry *left, CapsymEntry *right)
{
  return g_str_equal (capsym_entry_get_name (left), capsym_entry_get_name (right))
         && g_str_equal (capsym_entry_get_module (left), capsym_entry_get_module (right));
}
