/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Columns of text, and those that the tables of functions share. */
#pragma once

#include "app/capsym-scope-private.h"

typedef enum
{
  CAPSYM_CELL_NUMBER,
  CAPSYM_CELL_NAME, /* takes the room that is left */
  CAPSYM_CELL_MODULE,
  CAPSYM_CELL_CODE,
} CapsymCellStyle;

/* Returns the text for @item, and may set @tooltip. */
typedef char *(*CapsymCellFunc) (GtkColumnView *table, gpointer item, char **tooltip);

/* The table owns the returned column. */
GtkColumnViewColumn *capsym_add_text_column (GtkColumnView *table, const char *title,
                                             CapsymCellStyle style, CapsymCellFunc func);

typedef enum
{
  CAPSYM_COLUMN_SELF,
  CAPSYM_COLUMN_TOTAL,
  CAPSYM_COLUMN_NAME,
  CAPSYM_COLUMN_MODULE,
} CapsymColumn;

/* A sortable column for a table of CapsymEntry. */
GtkColumnViewColumn *capsym_add_column (GtkColumnView *table, CapsymColumn column,
                                        const char *title);

/* Its percentages are of @profile's total. Call it before the rows change. */
void capsym_table_set_profile (GtkColumnView *table, CapsymProfile *profile);
char *capsym_table_dup_percent (GtkColumnView *table, guint64 weight, char **tooltip);

/* Takes @items and @filter, which may be NULL. The table's headers give the order. */
GtkSingleSelection *capsym_set_table_model (GtkColumnView *table, GListModel *items,
                                            GtkFilter *filter);

/* Makes the selected row's function that of @scope, and gives each row its menu. @get_entry lends
 * the function of an item. */
void capsym_table_share_selection (GtkColumnView *table, CapsymScope *scope,
                                   CapsymEntry *(*get_entry) (gpointer item));

/* For a column of one's own: lets a click on @cell find its row. */
void capsym_cell_set_item (GtkWidget *cell, GtkListItem *item);

void capsym_table_show_row (GtkColumnView *table, guint position, gboolean should_focus);
gboolean capsym_table_grab_focus (GtkColumnView *table);

/* Call it before all rows change. They then appear over a few frames, so that the window does not
 * pause, unless capsym_table_show_all_rows() is called. */
void capsym_table_start_over (GtkColumnView *table);
void capsym_table_show_all_rows (GtkColumnView *table);

/* Starts over, with @items in the table's @store. */
void capsym_table_fill (GtkColumnView *table, GListStore *store, const GPtrArray *items);
