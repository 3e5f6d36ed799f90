/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The flame graph with its search, zoom buttons and status line. */
#pragma once

#include "app/capsym-scope-private.h"

#define CAPSYM_TYPE_FLAME_PAGE (capsym_flame_page_get_type ())
G_DECLARE_FINAL_TYPE (CapsymFlamePage, capsym_flame_page, CAPSYM, FLAME_PAGE, AdwBin)

/* Shows the profile of @scope, which is the same scope each time. */
void capsym_flame_page_show (GtkWidget *page, CapsymScope *scope);
void capsym_flame_page_search (CapsymFlamePage *self);
