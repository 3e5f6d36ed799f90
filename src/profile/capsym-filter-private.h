#pragma once

#include "capture/capsym-capture-private.h"
#include "capture/capsym-sample-private.h"
#include "profile/capsym-filter.h"
#include "symbols/capsym-module-private.h"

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

static inline gboolean
capsym_filter_chooses_threads (const CapsymFilter *self)
{
  return self->pids->len > 0 || self->tids->len > 0 || self->comms->len > 0;
}

gboolean capsym_filter_hides_module (const CapsymFilter *self, const CapsymModule *module);

/* Cuts @sample to the range of time, with that part's share of its weight. FALSE if it is outside.
 * @begin_time is the capture's. */
gboolean capsym_filter_clip (const CapsymFilter *self, gint64 begin_time, CapsymSample *sample);
