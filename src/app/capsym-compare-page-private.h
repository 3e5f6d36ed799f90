/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What changed between another capture, which counts as the old one, and this. */
#pragma once

#include "app/capsym-scope-private.h"

#define CAPSYM_TYPE_COMPARE_PAGE (capsym_compare_page_get_type ())
G_DECLARE_FINAL_TYPE (CapsymComparePage, capsym_compare_page, CAPSYM, COMPARE_PAGE, AdwBin)

void capsym_compare_page_set_path (CapsymComparePage *self, const char *path);

/* As capsym_flame_page_show(). */
void capsym_compare_page_show (GtkWidget *page, CapsymScope *scope);
