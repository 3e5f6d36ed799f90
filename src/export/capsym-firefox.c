/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The profile's description and its counters. */
#include "export/capsym-firefox-private.h"

#include "base/capsym-text-private.h"
#include "export/capsym-export-events-private.h"

#define MARKER_SCHEMA                                                                              \
  "[{\"name\":\"Mark\",\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"     \
  "\"chartLabel\":\"{marker.data.message}\",\"tableLabel\":\"{marker.data.message}\",\"fields\":[" \
  "{\"key\":\"group\",\"label\":\"Group\",\"format\":\"string\"},"                                 \
  "{\"key\":\"message\",\"label\":\"Message\",\"format\":\"string\"}]},"                           \
  "{\"name\":\"Wait\",\"display\":[\"marker-chart\",\"marker-table\"],\"fields\":[]}]"

static void
write_categories (CapsymJsonStream *json)
{
  static const char *const categories[][2] = {
    [CAPSYM_KIND_UNKNOWN] = { "Other", "grey" },
    [CAPSYM_KIND_USER] = { "User", "yellow" },
    [CAPSYM_KIND_JIT] = { "JIT and scripts", "green" },
    [CAPSYM_KIND_KERNEL] = { "Kernel", "blue" },
    [CAPSYM_FIREFOX_MARK_CATEGORY] = { "Marks", "purple" },
    [CAPSYM_FIREFOX_WAIT_CATEGORY] = { "Waits", "red" },
  };

  capsym_json_stream_open (json, "categories", '[');
  for (gsize i = 0; i < G_N_ELEMENTS (categories); i++)
    {
      capsym_json_stream_open (json, NULL, '{');
      capsym_json_stream_add_string (json, "name", categories[i][0]);
      capsym_json_stream_add_string (json, "color", categories[i][1]);
      capsym_json_stream_add (json, "subcategories", "[\"Other\"]");
      capsym_json_stream_close (json, '}');
    }
  capsym_json_stream_close (json, ']');
}

static void
write_description (CapsymJsonStream *json, const CapsymExport *export)
{
  g_autoptr (GPtrArray) lines = capsym_export_list_description (export);

  capsym_json_stream_open (json, "extra", '[');
  capsym_json_stream_open (json, NULL, '{');
  capsym_json_stream_add_string (json, "label", "capsym");
  capsym_json_stream_open (json, "entries", '[');
  for (guint i = 0; i < lines->len; i++)
    {
      g_auto (GStrv) parts = g_strsplit (lines->pdata[i], ": ", 2);

      capsym_json_stream_open (json, NULL, '{');
      capsym_json_stream_add_string (json, "label", parts[0]);
      capsym_json_stream_add_string (json, "format", "string");
      capsym_json_stream_add_string (json, "value", parts[1]);
      capsym_json_stream_close (json, '}');
    }
  capsym_json_stream_close (json, ']');
  capsym_json_stream_close (json, '}');
  capsym_json_stream_close (json, ']');
}

static void
write_meta (const CapsymFirefox *self, const CapsymExport *export)
{
  const CapsymCapture *capture = export->symbolizer->capture;
  const CapsymFilter *filter = export->profile->filter;
  const guint64 frequency = self->stacks->metric.event->frequency;
  g_autofree char *wall_time
      = g_strndup (capture->header.wall_time, sizeof capture->header.wall_time);
  g_autoptr (GDateTime) date = g_date_time_new_from_iso8601 (wall_time, NULL);
  CapsymJsonStream *json = self->json;

  capsym_json_stream_open (json, "meta", '{');
  capsym_json_stream_add (
      json, NULL,
      "\"version\":32,\"preprocessedProfileVersion\":63,\"processType\":0,\"stackwalk\":1,"
      "\"symbolicated\":true,\"symbolicationNotSupported\":true,\"sourceCodeIsNotOnSearchfox\":"
      "true,"
      "\"importedFrom\":\"capsym\","
      "\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"µs\"}");
  capsym_json_stream_add_string (json, "product",
                                 capture->origin.command != NULL
                                     ? capture->origin.command
                                     : capsym_path_get_name (capture->path));
  capsym_json_stream_add_double (json, "interval", frequency != 0 ? 1000.0 / (double)frequency : 1);
  capsym_json_stream_add_integer (json, "startTime",
                                  date != NULL ? g_date_time_to_unix (date) * 1000 : 0);
  capsym_json_stream_add_double (json, "profilingStartTime",
                                 (double)MAX (filter->from_ns, 0) / CAPSYM_NS_PER_MS);
  capsym_json_stream_add_double (json, "profilingEndTime",
                                 (double)MIN (filter->to_ns, self->duration_ns) / CAPSYM_NS_PER_MS);
  capsym_json_stream_add (json, "markerSchema", MARKER_SCHEMA);
  write_categories (json);
  write_description (json, export);
  capsym_json_stream_close (json, '}');
}

/* Its graph is drawn from the sum of the counts, so each count is the change of the level. */
static void
write_counter (const CapsymFirefox *self, CapsymCounter *counter, const char *pid)
{
  const guint count = capsym_counter_get_n_values (counter);
  g_autofree char *label = g_strjoin (": ", capsym_counter_get_category (counter),
                                      capsym_counter_get_name (counter), NULL);
  CapsymJsonStream *json = self->json;

  capsym_json_stream_open (json, NULL, '{');
  capsym_json_stream_add_string (json, "name", capsym_counter_get_name (counter));
  capsym_json_stream_add_string (json, "category", capsym_counter_get_category (counter));
  capsym_json_stream_add_string (json, "description", capsym_counter_get_description (counter));
  capsym_json_stream_add_string (json, "pid", pid);
  capsym_json_stream_add_integer (json, "mainThreadIndex", 0);

  capsym_json_stream_open (json, "display", '{');
  capsym_json_stream_add_string (json, "label", label);
  capsym_json_stream_add (json, NULL,
                          "\"graphType\":\"line-accumulated\",\"unit\":\"\",\"color\":\"teal\","
                          "\"markerSchemaLocation\":null,\"sortWeight\":50,"
                          "\"tooltipRows\":[{\"type\":\"value\",\"source\":\"accumulated\","
                          "\"format\":{\"unit\":\"number\"},"
                          "\"label\":\"above the lowest value in view\"}]");
  capsym_json_stream_close (json, '}');

  capsym_json_stream_open (json, "samples", '{');
  capsym_json_stream_add_integer (json, "length", count);
  CAPSYM_FIREFOX_COLUMN (
      json, "time", capsym_json_stream_add_double, count,
      (double)capsym_time_between (self->begin_time, capsym_counter_get_time (counter, i))
          / CAPSYM_NS_PER_MS);
  CAPSYM_FIREFOX_COLUMN (json, "count", capsym_json_stream_add_double, count,
                         capsym_counter_get_level (counter, i)
                             - (i > 0 ? capsym_counter_get_level (counter, i - 1) : 0));
  capsym_json_stream_close (json, '}');
  capsym_json_stream_close (json, '}');
}

gboolean
capsym_write_firefox (CapsymExport *export, GError **error)
{
  CapsymCapture *capture = export->symbolizer->capture;
  g_autoptr (GPtrArray) marks
      = capsym_filter_list_marks (export->profile->filter, capture, export->cancellable, error);
  g_autoptr (GPtrArray) counters
      = marks != NULL ? capsym_capture_list_counters (capture, export->cancellable, error) : NULL;

  if (counters == NULL)
    return FALSE;

  CapsymJsonStream json = { export->file, g_string_new (NULL) };
  g_autoptr (GPtrArray) strings = g_ptr_array_new ();
  g_autoptr (GHashTable) string_ids = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree guint *stack_ids = g_new (guint, export->stacks->stacks->len);
  CapsymFirefox self = { export->stacks,
                         capture->begin_time,
                         capsym_capture_get_duration (capture),
                         &json,
                         strings,
                         string_ids,
                         stack_ids };

  /* The threads need the tables' ids, and the tables hold the strings of the threads' markers. */
  capsym_firefox_intern (&self, _ ("Blocked"));
  for (guint i = 0; i < marks->len; i++)
    capsym_firefox_intern (&self, capsym_mark_get_name (marks->pdata[i]));

  capsym_json_stream_open (&json, NULL, '{');
  write_meta (&self, export);
  capsym_firefox_write_tables (&self);

  g_autofree char *pid = capsym_firefox_write_threads (&self, marks);

  capsym_json_stream_open (&json, "counters", '[');
  for (guint i = 0; i < counters->len; i++)
    if (capsym_counter_is_notable (counters->pdata[i]))
      write_counter (&self, counters->pdata[i], pid);
  capsym_json_stream_close (&json, ']');
  capsym_json_stream_close (&json, '}');
  return capsym_json_stream_finish (&json, error);
}
