/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A button for each filter in force, which lifts it. Without any, it shows the recorded command. */
#pragma once

#include "app/capsym-scope-private.h"

GtkWidget *capsym_filter_bar_new (CapsymScope *scope);
