/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the user has chosen to see of a document, which all its views share.
 *
 * It emits `changed` when the filter has, `updated` when `profile` has followed, `selected` when
 * the selected function has, and `menu` with a widget and a point in it for that function's menu.
 */
#pragma once

#include "app/capsym-document-private.h"

#define CAPSYM_N_SLOWEST_MARKS 10

#define CAPSYM_TYPE_SCOPE (capsym_scope_get_type ())
G_DECLARE_FINAL_TYPE (CapsymScope, capsym_scope, CAPSYM, SCOPE, GObject)

struct _CapsymScope
{
  GObject parent_instance;

  CapsymDocument *document; /* has the profile */
  CapsymEntry *selected;    /* a function, or NULL */
  gboolean is_updating;
  char *problem; /* why the profile could not follow, or NULL */
  GCancellable *updating;

  /* Whoever writes these calls capsym_scope_apply(). */
  guint event;    /* index in the document's */
  gint64 from_ns; /* equal to `to_ns` for all the time */
  gint64 to_ns;
  GArray *tids; /* gint32 */
  char *mark;
  gboolean takes_slowest_marks;
  char *focus;
  GPtrArray *hidden;
  gboolean inlines;
};

CapsymScope *capsym_scope_new (CapsymDocument *document);
void capsym_scope_apply (CapsymScope *self);

/* Without @is_own, it leaves out the times and threads, which mean nothing in another capture. */
CapsymFilter *capsym_scope_new_filter (const CapsymScope *self, gboolean is_own);

static inline gboolean
capsym_scope_has_range (const CapsymScope *self)
{
  return self->from_ns < self->to_ns;
}

gboolean capsym_scope_has_tid (const CapsymScope *self, gint32 tid);

/* These apply the change. */
void capsym_scope_set_range (CapsymScope *self, gint64 from_ns, gint64 to_ns);
void capsym_scope_pick_thread (CapsymScope *self, gint32 tid, gboolean keeps_others);
void capsym_scope_pick_mark (CapsymScope *self, const char *name);
void capsym_scope_clear (CapsymScope *self);

/* A process counts as none. */
void capsym_scope_select (CapsymScope *self, CapsymEntry *entry);

/* Call it when the button is released. A menu that opens on the press gets the release, which
 * chooses whatever item the pointer has slid onto. */
void capsym_scope_show_menu (CapsymScope *self, GtkWidget *widget, double x, double y);
