/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Prints rows of printable text to standard output, within a terminal's width. */
#pragma once

#include "base/capsym-private.h"

#define CAPSYM_BAR_WIDTH 10

/* Styles. NULL is the plain one. */
#define CAPSYM_BOLD "1"
#define CAPSYM_FAINT "2"

typedef struct
{
  guint columns;    /* these two are G_MAXUINT off a terminal */
  guint table_rows; /* that can be seen at once */
  gboolean has_colour;
  gboolean has_bars;
  guint used; /* of the current row */
} CapsymScreen;

CapsymScreen capsym_screen_open (void);

/* In cells. */
guint capsym_screen_measure (const char *text);

void capsym_screen_put (CapsymScreen *self, const char *text, const char *style);
void capsym_screen_put_right (CapsymScreen *self, const char *text, guint width, const char *style);

/* Two spaces follow. Off a terminal, a long text pushes the rest of its row along. */
void capsym_screen_put_left (CapsymScreen *self, const char *text, guint width, const char *style);

/* A @part of 1 or more fills it. */
void capsym_screen_put_bar (CapsymScreen *self, double part);

void capsym_screen_move_to (CapsymScreen *self, guint column);
void capsym_screen_end_row (CapsymScreen *self);

/* The row that ends a table which was cut short. */
void capsym_screen_say_more (CapsymScreen *self, guint n_more);
