/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/kernel/capsym-module-watch-private.h"

#include "capture/capsym-writer-private.h"
#include "resolve/kernel/capsym-kernel-notes-private.h"
#include "resolve/kernel/capsym-running-kernel-private.h"

/* Those of @modules that are not among @others. Either may be NULL. */
static GPtrArray *
list_missing (const GArray *modules, const GArray *others)
{
  GPtrArray *missing = g_ptr_array_new ();

  for (guint i = 0; modules != NULL && i < modules->len; i++)
    if (!capsym_running_kernel_has_load (others, &g_array_index (modules, CapsymKernelModule, i)))
      g_ptr_array_add (missing, &g_array_index (modules, CapsymKernelModule, i));
  return missing;
}

gboolean
capsym_module_watch_look (CapsymModuleWatch *self, const char *root, CapsymWriter *writer)
{
  /* The count is read before and after the list, so that an event between the two counts for both
   * this interval and the next. */
  guint64 n_events_before = 0, n_events = 0;
  const gboolean has_count = capsym_running_kernel_count_events (root, &n_events_before);
  GArray *modules = capsym_running_kernel_list_modules (root);
  const gint64 now = capsym_now ();
  capsym_running_kernel_count_events (root, &n_events);

  g_autoptr (GPtrArray) gone = list_missing (self->modules, modules);
  g_autoptr (GPtrArray) added = list_missing (modules, self->modules);

  /* A module was loaded or unloaded at some time since the last poll. If that was the kernel's only
   * event, it is named for the whole interval, since no other module can have had its addresses.
   * Otherwise another may have, even one that was never listed, and it is not named. */
  const gboolean is_alone
      = gone->len + added->len == 1 && has_count && n_events - self->n_events <= 1;
  const gint64 gone_at = is_alone ? now : self->time;
  const gint64 added_at = self->time == 0 ? capsym_writer_get_begin_time (writer)
                          : is_alone      ? self->time + 1
                                          : now;

  for (guint i = 0; i < gone->len; i++)
    {
      const CapsymKernelModule *module = g_ptr_array_index (gone, i);
      capsym_kernel_write_map_note (writer, gone_at, module->start, module->end, NULL, NULL, NULL);
    }
  for (guint i = 0; i < added->len; i++)
    {
      const CapsymKernelModule *module = g_ptr_array_index (added, i);
      capsym_kernel_write_map_note (writer, added_at, module->start, module->end, module->name,
                                    module->build_id, NULL);
    }

  capsym_module_watch_clear (self);
  *self = (CapsymModuleWatch){ modules, now, n_events_before };
  return gone->len + added->len > 0;
}

void
capsym_module_watch_clear (CapsymModuleWatch *self)
{
  g_clear_pointer (&self->modules, g_array_unref);
}
