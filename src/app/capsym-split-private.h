/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Holds a #GtkPaned, and puts its children one above the other where it is narrow. */
#pragma once

#include "app/capsym-app-private.h"

#define CAPSYM_TYPE_SPLIT (capsym_split_get_type ())
G_DECLARE_FINAL_TYPE (CapsymSplit, capsym_split, CAPSYM, SPLIT, GtkWidget)
