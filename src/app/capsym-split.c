/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-split-private.h"

#define NARROW_WIDTH 760

struct _CapsymSplit
{
  GtkWidget parent_instance;

  guint orientation_source;
};

G_DEFINE_FINAL_TYPE (CapsymSplit, capsym_split, GTK_TYPE_WIDGET)

static GtkOrientation
get_wanted_orientation (GtkWidget *widget)
{
  return gtk_widget_get_width (widget) < NARROW_WIDTH ? GTK_ORIENTATION_VERTICAL
                                                      : GTK_ORIENTATION_HORIZONTAL;
}

static gboolean
update_orientation (gpointer widget)
{
  CAPSYM_SPLIT (widget)->orientation_source = 0;
  g_object_set (gtk_widget_get_first_child (widget), "orientation", get_wanted_orientation (widget),
                "position-set", FALSE, NULL);
  return G_SOURCE_REMOVE;
}

/* Asks for no width, so that the window can shrink from the wide layout. */
static void
capsym_split_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                      int *natural, int *minimum_baseline, int *natural_baseline)
{
  gtk_widget_measure (gtk_widget_get_first_child (widget), orientation, -1, minimum, natural, NULL,
                      NULL);
  if (orientation == GTK_ORIENTATION_HORIZONTAL)
    *minimum = 0;
}

static void
capsym_split_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  CapsymSplit *self = CAPSYM_SPLIT (widget);
  GtkWidget *paned = gtk_widget_get_first_child (widget);
  int minimum;

  gtk_widget_measure (paned, GTK_ORIENTATION_HORIZONTAL, -1, &minimum, NULL, NULL, NULL);
  gtk_widget_allocate (paned, MAX (width, minimum), height, baseline, NULL);
  if (self->orientation_source == 0
      && get_wanted_orientation (widget) != gtk_orientable_get_orientation (GTK_ORIENTABLE (paned)))
    self->orientation_source = g_idle_add (update_orientation, self);
}

static void
capsym_split_dispose (GObject *object)
{
  GtkWidget *paned = gtk_widget_get_first_child (GTK_WIDGET (object));

  g_clear_handle_id (&CAPSYM_SPLIT (object)->orientation_source, g_source_remove);
  g_clear_pointer (&paned, gtk_widget_unparent);
  G_OBJECT_CLASS (capsym_split_parent_class)->dispose (object);
}

static void
capsym_split_class_init (CapsymSplitClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = capsym_split_dispose;
  GTK_WIDGET_CLASS (klass)->measure = capsym_split_measure;
  GTK_WIDGET_CLASS (klass)->size_allocate = capsym_split_size_allocate;
}

static void
capsym_split_init (CapsymSplit *self)
{
}
