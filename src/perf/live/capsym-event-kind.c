/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-event-kind-private.h"

#include "capture/capsym-event-private.h"
#include "perf/live/capsym-cpu-list-private.h"
#include "perf/live/capsym-tracepoint-private.h"

#include <linux/perf_event.h>

#define MAX_PRECISION 3

typedef struct
{
  const char *name;
  const char *alias; /* or NULL */
  guint32 type;
  guint64 config;
  gboolean is_occurrence;
  gboolean is_kernel_only;
} CommonEvent;

static const CommonEvent common_events[] = {
  { "cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
  { "instructions", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
  { "cache-references", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
  { "cache-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
  { "branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
  { "branch-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
  { "bus-cycles", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
  { "ref-cycles", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
  { "stalled-cycles-frontend", "idle-cycles-frontend", PERF_TYPE_HARDWARE,
    PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
  { "stalled-cycles-backend", "idle-cycles-backend", PERF_TYPE_HARDWARE,
    PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
  { "cpu-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
  { "task-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
  { "page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, TRUE },
  { "minor-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, TRUE },
  { "major-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, TRUE },
  { "alignment-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, TRUE },
  { "emulation-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, TRUE },
  { "context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, TRUE, TRUE },
  { "cpu-migrations", "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, TRUE, TRUE },
};

void
capsym_event_kind_free (CapsymEventKind *self)
{
  if (self == NULL)
    return;

  g_free (self->name);
  g_array_unref (self->codes);
  g_free (self);
}

static const CommonEvent *
find_common_event (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (common_events); i++)
    if (g_str_equal (name, common_events[i].name) || g_strcmp0 (name, common_events[i].alias) == 0)
      return &common_events[i];
  return NULL;
}

static void
add_code (CapsymEventKind *self, guint32 type, guint64 config)
{
  g_array_append_vals (self->codes, &(CapsymEventCode){ type, { config } }, 1);
}

/* A processor with several kinds of core has a PMU for each, which lists its cores. A hardware
 * event names the PMU in the upper half of its config, and a raw one by its type. */
static void
add_core_codes (CapsymEventKind *self, const char *pmu_folder, guint32 type, guint64 config)
{
  g_autoptr (GPtrArray) pmus = capsym_pmu_list (pmu_folder, "cpus");

  for (guint i = 0; pmus->len > 1 && i < pmus->len; i++)
    if (capsym_pmu_add_code (pmu_folder, pmus->pdata[i], "", self->codes, NULL))
      {
        CapsymEventCode *code = &g_array_index (self->codes, CapsymEventCode, self->codes->len - 1);

        code->config[0] = config;
        if (type == PERF_TYPE_HARDWARE)
          {
            code->config[0] |= (guint64)code->type << PERF_PMU_TYPE_SHIFT;
            code->type = type;
          }
      }
  if (self->codes->len == 0)
    add_code (self, type, config);
}

static gboolean
fail_unknown (const char *name, const char *pmu_folder, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (common_events); i++)
    g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", common_events[i].name);
  g_set_error (
      error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
      _ ("There is no event “%s”; choose from %s, or give a tracepoint such as sched:sched_switch, "
         "a raw code such as r01c2, or an event listed in %s/*/events"),
      name, names->str, pmu_folder);
  return FALSE;
}

static gboolean
parse_word (CapsymEventKind *self, const char *word, const char *pmu_folder, GError **error)
{
  g_autofree char *lower = g_ascii_strdown (word, -1);
  const CommonEvent *common = find_common_event (lower);
  guint64 raw;

  if (common != NULL)
    {
      g_free (self->name);
      self->name = g_strdup (common->name);
      self->is_occurrence = common->is_occurrence;
      self->is_kernel_only = common->is_kernel_only;
      if (common->type == PERF_TYPE_HARDWARE)
        add_core_codes (self, pmu_folder, common->type, common->config);
      else
        add_code (self, common->type, common->config);
      return TRUE;
    }
  if (*lower == 'r' && g_ascii_string_to_unsigned (lower + 1, 16, 0, G_MAXUINT64, &raw, NULL))
    {
      add_core_codes (self, pmu_folder, PERF_TYPE_RAW, raw);
      return TRUE;
    }

  g_autofree char *file = g_build_filename ("events", lower, NULL);
  g_autoptr (GPtrArray) pmus = capsym_pmu_list (pmu_folder, file);

  for (guint i = 0; i < pmus->len; i++)
    if (!capsym_pmu_add_code (pmu_folder, pmus->pdata[i], lower, self->codes, error))
      return FALSE;
  return pmus->len > 0 || fail_unknown (word, pmu_folder, error);
}

static gboolean
parse_tracepoint (CapsymEventKind *self, const char *system, const char *name, GError **error)
{
  guint64 id;

  if (!capsym_tracepoint_find (system, name, &id, error))
    return FALSE;
  add_code (self, PERF_TYPE_TRACEPOINT, id);
  self->is_occurrence = self->is_kernel_only = TRUE;
  return TRUE;
}

/* Cuts the modifiers off @text, where they follow a colon or a PMU's closing slash. Returns them.
 */
static char *
take_modifiers (CapsymEventKind *self, char *text)
{
  char *start = text + strlen (text);

  while (start > text && strchr ("ukp", start[-1]) != NULL)
    start--;
  if (start == text || *start == '\0' || (start[-1] != ':' && start[-1] != '/'))
    return g_strdup ("");

  char *cut = start[-1] == ':' ? start - 1 : start, *modifiers = g_strdup (cut);

  self->excludes_kernel = strchr (start, 'u') != NULL && strchr (start, 'k') == NULL;
  self->excludes_user = strchr (start, 'k') != NULL && strchr (start, 'u') == NULL;
  for (const char *at = start; *at != '\0'; at++)
    self->precision = MIN (self->precision + (*at == 'p'), MAX_PRECISION);
  *cut = '\0';
  return modifiers;
}

static gboolean
parse_without_modifiers (CapsymEventKind *self, const char *pmu_folder, GError **error)
{
  g_autofree char *text = g_strdup (self->name);
  g_auto (GStrv) by_slash = g_strsplit (text, "/", 0), by_colon = g_strsplit (text, ":", 0);

  if (g_strv_length (by_slash) == 3 && *by_slash[1] != '\0' && *by_slash[2] == '\0')
    return capsym_pmu_add_code (pmu_folder, by_slash[0], by_slash[1], self->codes, error);
  if (g_strv_length (by_slash) == 1 && g_strv_length (by_colon) == 2)
    return parse_tracepoint (self, by_colon[0], by_colon[1], error);
  if (g_strv_length (by_slash) == 1)
    return parse_word (self, text, pmu_folder, error);
  return fail_unknown (text, pmu_folder, error);
}

CapsymEventKind *
capsym_event_kind_parse (const char *name, const char *pmu_folder, GError **error)
{
  g_autoptr (CapsymEventKind) self = g_new0 (CapsymEventKind, 1);

  self->name = g_strdup (name);
  self->codes = capsym_event_codes_new ();

  g_autofree char *modifiers = take_modifiers (self, self->name);
  if (!parse_without_modifiers (self, pmu_folder, error))
    return NULL;

  g_autofree char *bare_name = self->name;
  self->name = g_strconcat (bare_name, modifiers, NULL);
  return g_steal_pointer (&self);
}

static gboolean
has_same_name (gconstpointer a, gconstpointer b)
{
  return g_str_equal (((const CapsymEventKind *)a)->name, ((const CapsymEventKind *)b)->name);
}

GPtrArray *
capsym_event_kind_parse_list (const char *list, const char *pmu_folder, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) kinds
      = g_ptr_array_new_with_free_func ((GDestroyNotify)capsym_event_kind_free);

  if (!capsym_event_names_split (list, names))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   _ ("An event’s name is missing in “%s”"), list);
      return NULL;
    }
  if (names->len > CAPSYM_MAX_SAMPLED_EVENTS)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   _ ("At most %u events can be sampled at once"), CAPSYM_MAX_SAMPLED_EVENTS);
      return NULL;
    }
  for (guint i = 0; i < names->len; i++)
    {
      g_autoptr (CapsymEventKind) kind
          = capsym_event_kind_parse (names->pdata[i], pmu_folder, error);
      if (kind == NULL)
        return NULL;
      if (!g_ptr_array_find_with_equal_func (kinds, kind, has_same_name, NULL))
        g_ptr_array_add (kinds, g_steal_pointer (&kind));
    }
  return g_steal_pointer (&kinds);
}

const CapsymEventCode *
capsym_event_kind_get_code (const CapsymEventKind *self, guint cpu)
{
  for (guint i = 0; i < self->codes->len; i++)
    {
      const CapsymEventCode *code = &g_array_index (self->codes, CapsymEventCode, i);
      if (capsym_cpu_list_contains (code->cpus, cpu))
        return code;
    }
  return NULL;
}
