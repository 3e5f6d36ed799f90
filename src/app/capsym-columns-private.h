/* Sortable columns for tables of CapsymEntry. */
#pragma once

#include "app/capsym-app-private.h"

typedef enum
{
  CAPSYM_COLUMN_SELF,
  CAPSYM_COLUMN_TOTAL,
  CAPSYM_COLUMN_NAME,
  CAPSYM_COLUMN_MODULE,
} CapsymColumn;

/* Percentages are of @profile's total weight. The table owns the returned column. */
GtkColumnViewColumn *capsym_add_column (GtkColumnView *table, CapsymColumn column,
                                        const char *title, CapsymProfile *profile);

/* Takes @entries and @filter, which may be NULL. The table's headers give the order. */
GtkSingleSelection *capsym_set_table_model (GtkColumnView *table, GListModel *entries,
                                            GtkFilter *filter);
