/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The call tree as a table: from the outermost callers down, or from the leaves up. */
#pragma once

#include "app/capsym-scope-private.h"

#define CAPSYM_TYPE_TREE_PAGE (capsym_tree_page_get_type ())
G_DECLARE_FINAL_TYPE (CapsymTreePage, capsym_tree_page, CAPSYM, TREE_PAGE, AdwBin)

/* As capsym_flame_page_show(). A page is shown by only one of them. */
void capsym_tree_page_show_top_down (GtkWidget *page, CapsymScope *scope);
void capsym_tree_page_show_bottom_up (GtkWidget *page, CapsymScope *scope);
