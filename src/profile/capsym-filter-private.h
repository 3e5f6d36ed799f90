#pragma once

#include "capture/capsym-capture-private.h"
#include "profile/capsym-filter.h"

struct _CapsymFilter
{
  GObject parent_instance;

  GArray *pids; /* gint32 */
  GArray *tids;
  GPtrArray *comms; /* printable */
  gint64 from_ns;
  gint64 to_ns;
  gboolean inlines;
  gboolean kernel;
  gboolean native;
  CapsymWeight weight;
  char *event; /* or NULL */
};

/* The names are printable, or NULL. */
gboolean capsym_filter_takes_thread (const CapsymFilter *self, gint32 pid, gint32 tid,
                                     const char *process_name, const char *thread_name);
