/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How the capture was recorded, and how well each module is named. */
#pragma once

#include "app/capsym-scope-private.h"

#define CAPSYM_TYPE_SYMBOLS_PAGE (capsym_symbols_page_get_type ())
G_DECLARE_FINAL_TYPE (CapsymSymbolsPage, capsym_symbols_page, CAPSYM, SYMBOLS_PAGE, AdwBin)

/* As capsym_flame_page_show(). */
void capsym_symbols_page_show (GtkWidget *page, CapsymScope *scope);
