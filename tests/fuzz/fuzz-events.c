/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lists of event names, and sysfs's lists of processors. */
#include "fuzz.h"

#include "perf/live/capsym-cpu-list-private.h"
#include "perf/live/capsym-event-kind-private.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup (size > 0 ? (const char *)data : "", size);
  g_autoptr (GArray) cpus = capsym_cpu_list_parse (text);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) kinds = capsym_event_kind_parse_list (text, CAPSYM_PMU_FOLDER, &error);

  for (guint i = 0; cpus != NULL && i < cpus->len; i++)
    g_assert_true (capsym_cpu_list_contains (cpus, g_array_index (cpus, CapsymRange, i).start));
  g_assert_true ((kinds == NULL) != (error == NULL));
  for (guint i = 0; kinds != NULL && i < kinds->len; i++)
    g_assert_cmpuint (((const CapsymEventKind *)kinds->pdata[i])->codes->len, >, 0);
  return 0;
}
