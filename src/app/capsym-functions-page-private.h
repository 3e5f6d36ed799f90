/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The table of functions, with the callers and callees of the selected one. */
#pragma once

#include "app/capsym-scope-private.h"

#define CAPSYM_TYPE_FUNCTIONS_PAGE (capsym_functions_page_get_type ())
G_DECLARE_FINAL_TYPE (CapsymFunctionsPage, capsym_functions_page, CAPSYM, FUNCTIONS_PAGE, AdwBin)

/* As capsym_flame_page_show(). */
void capsym_functions_page_show (GtkWidget *page, CapsymScope *scope);
void capsym_functions_page_search (CapsymFunctionsPage *self);
