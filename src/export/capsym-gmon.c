/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* For each event and sampled file, gprof's histogram of the addresses at which stacks end. */
#include "export/capsym-export-private.h"

#include "base/capsym-sort-private.h"
#include "profile/capsym-entry-private.h"
#include "profile/capsym-lookup-private.h"

#define BIN_SIZE 2 /* gprof's finest resolution, in bytes */
#define MAX_EMPTY_BINS 2048
#define MAX_NAME_LENGTH 100
#define DIMENSION_SIZE 15

typedef struct
{
  guint64 index; /* its address over BIN_SIZE */
  guint64 weight;
} Bin;

typedef struct
{
  guint metric;
  const CapsymModule *module;
  GArray *bins;
  guint64 highest_address; /* in memory */
} Histogram;

typedef struct
{
  GString *text;
  gboolean is_big_endian;
  guint address_size;
  guint32 rate;
  char dimension[DIMENSION_SIZE];
  guint64 unit; /* the weight that counts as 1 in a bin */
} Layout;

static void
clear_histogram (gpointer data)
{
  g_array_unref (((Histogram *)data)->bins);
}

static guint64
get_bin_index (const CapsymLocation *location)
{
  const CapsymFunction *function = location->function;
  const guint64 into = location->offset - function->offset;
  guint64 vaddr;

  capsym_function_get_vaddr (function, location->offset, location->offset + location->bias, &vaddr);

  /* gprof gives a bin that two functions share to the second. */
  return vaddr / BIN_SIZE - (into > 0 && into + 1 == function->size && vaddr % BIN_SIZE == 0);
}

static char *
dup_module_key (const CapsymModule *module)
{
  return g_strjoin (" ", module->build_id != NULL ? module->build_id : "", module->path, NULL);
}

/* A wait ends in the kernel or in `(ready)`, which have no histogram. So a thread's time counts for
 * the innermost frame in user space. */
static guint32
find_leaf (const CapsymStacks *stacks, const CapsymTaskStack *row)
{
  const CapsymStack *stack = capsym_stacks_get_stack (stacks, row->stack);
  const CapsymEvent *event
      = capsym_stacks_get_metric (stacks, capsym_stacks_get_row_metric (stacks, row))->event;
  guint depth = stack->depth - 1;

  for (; event->spent != CAPSYM_SPENT_UNKNOWN && depth > 0; depth--)
    {
      const CapsymModule *module
          = capsym_stacks_get_frame (stacks, stack->frames[depth])->location.function->module;

      if (capsym_kind_of_module (module) != CAPSYM_KIND_KERNEL
          && !g_str_equal (module->path, CAPSYM_READY_PATH))
        break;
    }
  return stack->frames[depth];
}

/* The rows of @stacks, by metric and then by leaf frame. */
static CapsymSortItem *
sort_rows (const CapsymStacks *stacks)
{
  CapsymSortItem *order = g_new (CapsymSortItem, stacks->rows->len);

  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (stacks, i);

      order[i] = (CapsymSortItem){
        (guint64)capsym_stacks_get_row_metric (stacks, row) << 32 | find_leaf (stacks, row), i
      };
    }
  capsym_sort_items (order, stacks->rows->len);
  return order;
}

/* By metric. */
static GArray *
list_histograms (const CapsymStacks *stacks)
{
  GArray *histograms = g_array_new (FALSE, FALSE, sizeof (Histogram));
  g_autoptr (GHashTable) numbers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree CapsymSortItem *order = sort_rows (stacks);

  g_array_set_clear_func (histograms, clear_histogram);
  for (guint i = 0, end = 0; i < stacks->rows->len; i = end)
    {
      const guint metric = order[i].key >> 32;
      const CapsymLocation *location
          = &capsym_stacks_get_frame (stacks, (guint32)order[i].key)->location;
      const CapsymModule *module = location->function->module;
      guint64 weight = 0;

      for (; end < stacks->rows->len && order[end].key == order[i].key; end++)
        capsym_weight_add (&weight, capsym_stacks_get_row (stacks, order[end].value)->weight);
      if (i > 0 && order[i - 1].key >> 32 != metric)
        g_hash_table_remove_all (numbers);
      if (module->kind != CAPSYM_MODULE_USER || *module->path == '[')
        continue;

      g_autofree char *key = dup_module_key (module);
      guint number = GPOINTER_TO_UINT (g_hash_table_lookup (numbers, key));
      if (number == 0)
        {
          const Histogram added = { metric, module, g_array_new (FALSE, FALSE, sizeof (Bin)) };

          number = g_array_append_val (histograms, added)->len;
          g_hash_table_insert (numbers, g_steal_pointer (&key), GUINT_TO_POINTER (number));
        }

      Histogram *histogram = &g_array_index (histograms, Histogram, number - 1);
      g_array_append_vals (histogram->bins, &(Bin){ get_bin_index (location), weight }, 1);
      histogram->highest_address
          = MAX (histogram->highest_address, location->offset + location->bias);
    }
  return histograms;
}

/* Text from the capture goes into file names and headers only with its plain characters. */
static char *
dup_plain (const char *text)
{
  return g_strcanon (g_strndup (text, MAX_NAME_LENGTH),
                     G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-._", '_');
}

/* Whether each sample stands for one tick of the event's frequency. The kernel samples cycles at
 * that frequency only while the processor runs, but page faults whenever they happen. */
static gboolean
is_sampled_by_time (const CapsymMetric *metric)
{
  const CapsymEvent *event = metric->event;

  if (event->frequency == 0 || event->frequency > G_MAXINT32)
    return FALSE;
  if (event->unit == CAPSYM_UNIT_NANOSECONDS)
    return event->period != 0 && event->period == CAPSYM_NS_PER_SECOND / event->frequency;
  return metric->weight == CAPSYM_WEIGHT_SAMPLES
         && (capsym_event_name_matches (event->name, "cycles")
             || capsym_event_name_matches (event->name, "cpu-cycles")
             || g_str_equal (event->name, CAPSYM_EVENT_UNNAMED));
}

/* gprof adds bins up in an int, so a larger @total is written in thousands, millions and so on. */
static void
choose_unit (Layout *layout, const CapsymMetric *metric, guint64 total)
{
  static const char *const prefixes[] = { "", "k", "M", "G", "T" };
  const CapsymEvent *event = metric->event;
  const gboolean counts_samples = metric->weight == CAPSYM_WEIGHT_SAMPLES;
  g_autofree char *name = dup_plain (counts_samples ? "samples" : event->name);
  guint power = 0;

  if (is_sampled_by_time (metric))
    {
      layout->rate = event->frequency;
      layout->unit = counts_samples ? 1 : event->period;
    }
  else if (!counts_samples && event->unit == CAPSYM_UNIT_NANOSECONDS)
    {
      layout->rate = G_USEC_PER_SEC;
      layout->unit = CAPSYM_NS_PER_SECOND / G_USEC_PER_SEC;
    }

  const gboolean is_time = is_sampled_by_time (metric) || layout->rate > 1;

  for (; total / layout->unit > G_MAXINT32; layout->unit *= 1000)
    if (layout->rate % 1000 == 0)
      layout->rate /= 1000;
    else
      power++;

  if (is_time)
    g_snprintf (layout->dimension, DIMENSION_SIZE, "%sseconds", prefixes[power]);
  else if (metric->weight == CAPSYM_WEIGHT_BYTES)
    g_snprintf (layout->dimension, DIMENSION_SIZE, "%s%s", prefixes[power],
                power > 0 ? "B" : "bytes");
  else
    g_snprintf (layout->dimension, DIMENSION_SIZE, "%s%s%s", prefixes[power], power > 0 ? " " : "",
                name);
}

static Layout
choose_layout (const CapsymExport *export, const Histogram *histogram)
{
  static const char *const architectures_32[]
      = { "i386", "arm", "ppc", "riscv32", "s390", "mips", NULL };

  const CapsymCapture *capture = export->symbolizer->capture;
  const char *architecture = histogram->module->architecture;

  /* With no architecture known, guess from the addresses. 32-bit programs start at 0x8000000 or
   * above, and 64-bit ones that are not position-independent lie below that. */
  const gboolean is_32_bit
      = architecture != NULL
            ? g_strv_contains (architectures_32, architecture)
            : histogram->highest_address >= 0x8000000 && histogram->highest_address <= G_MAXUINT32;
  Layout layout = { .is_big_endian = !capsym_is_little_endian (capture->swap),
                    .address_size = is_32_bit ? 4 : 8,
                    .rate = 1,

                    .unit = 1 };

  guint64 total = 0;
  for (guint i = 0; i < histogram->bins->len; i++)
    capsym_weight_add (&total, g_array_index (histogram->bins, Bin, i).weight);
  choose_unit (&layout, capsym_stacks_get_metric (export->stacks, histogram->metric), total);
  return layout;
}

static void
append_integer (const Layout *layout, guint64 value, guint size)
{
  for (guint i = 0; i < size; i++)
    g_string_append_c (layout->text,
                       (char)(value >> 8 * (layout->is_big_endian ? size - 1 - i : i)));
}

static void
append_record (const Layout *layout, const Bin *first, const Bin *last)
{
  char dimension[DIMENSION_SIZE + 1] = { 0 };

  g_strlcpy (dimension, layout->dimension, DIMENSION_SIZE);
  dimension[DIMENSION_SIZE] = dimension[0];
  append_integer (layout, 0, 1);
  append_integer (layout, first->index * BIN_SIZE, layout->address_size);
  append_integer (layout, (last->index + 1) * BIN_SIZE, layout->address_size);
  append_integer (layout, last->index + 1 - first->index, 4);
  append_integer (layout, layout->rate, 4);
  g_string_append_len (layout->text, dimension, sizeof dimension);
  for (guint64 index = first->index; first <= last; index++)
    append_integer (layout, first->index == index ? first++->weight : 0, 2);
}

static void
sort_and_scale (GArray *array, guint64 unit)
{
  Bin *bins = (Bin *)array->data;
  guint n_kept = 0;

  g_array_sort (array, capsym_compare_keys);
  for (guint i = 0; i < array->len; i++)
    if (n_kept > 0 && bins[n_kept - 1].index == bins[i].index)
      capsym_weight_add (&bins[n_kept - 1].weight, bins[i].weight);
    else
      bins[n_kept++] = bins[i];

  /* What rounding takes from a bin goes to the next, so that many small bins keep their sum. */
  guint64 carried = unit / 2;
  for (guint i = 0; i < n_kept; i++)
    {
      carried += bins[i].weight % unit;
      bins[i].weight = bins[i].weight / unit + carried / unit;
      carried %= unit;
    }
  g_array_set_size (array, n_kept);
}

static gboolean
write_histogram (const Layout *layout, GArray *bins, CapsymExportFile *file, GError **error)
{
  sort_and_scale (bins, layout->unit);
  g_string_append (layout->text, "gmon");
  append_integer (layout, 1, 4);
  g_string_append_len (layout->text, (char[12]){ 0 }, 12);

  const Bin *end = (const Bin *)bins->data + bins->len;
  for (const Bin *first = (const Bin *)bins->data, *last; first < end; first = last + 1)
    {
      /* A bin has 16 bits, but gprof adds up records of the same range. */
      for (guint64 left = first->weight; first->weight > G_MAXUINT16 && left > 0;
           left -= MIN (left, G_MAXUINT16))
        {
          const Bin part = { first->index, MIN (left, G_MAXUINT16) };
          append_record (layout, &part, &part);
        }
      last = first;
      if (first->weight > G_MAXUINT16)
        continue;
      while (last + 1 < end && last[1].weight <= G_MAXUINT16
             && last[1].index - last->index <= MAX_EMPTY_BINS)
        last++;
      append_record (layout, first, last);
      if (!capsym_export_file_write (file, layout->text, error))
        return FALSE;
    }
  return capsym_export_file_write (file, layout->text, error);
}

/* A second use of @name becomes `NAME~2`. */
static char *
dup_unique (GHashTable *uses, const char *name)
{
  const guint use = GPOINTER_TO_UINT (g_hash_table_lookup (uses, name)) + 1;

  g_hash_table_insert (uses, g_strdup (name), GUINT_TO_POINTER (use));
  return use > 1 ? g_strdup_printf ("%s~%u", name, use) : g_strdup (name);
}

/* `gmon.MODULE.out` for the first event, and `gmon.MODULE.EVENT.out` for the others. @stems keeps
 * each module's part of the name, so that it is the same for all events. */
static char *
dup_file_name (const CapsymStacks *stacks, const Histogram *histogram, GHashTable *stems,
               GHashTable *uses)
{
  g_autofree char *key = dup_module_key (histogram->module);
  char *stem = g_hash_table_lookup (stems, key);

  if (stem == NULL)
    {
      g_autofree char *module = dup_plain (capsym_module_get_name (histogram->module));

      stem = dup_unique (uses, module);
      g_hash_table_insert (stems, g_steal_pointer (&key), stem);
    }
  if (histogram->metric == 0)
    return g_strdup_printf ("gmon.%s.out", stem);

  g_autofree char *event
      = dup_plain (capsym_stacks_get_metric (stacks, histogram->metric)->event->name);
  g_autofree char *both = g_strjoin (".", stem, event, NULL);
  g_autofree char *unique = dup_unique (uses, both);

  return g_strdup_printf ("gmon.%s.out", unique);
}

gboolean
capsym_write_gmon (CapsymExport *export, GError **error)
{
  g_autoptr (GArray) histograms = list_histograms (export->stacks);
  g_autoptr (GHashTable) uses = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) stems = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < histograms->len; i++)
    {
      const Histogram *histogram = &g_array_index (histograms, Histogram, i);
      g_autofree char *name = dup_file_name (export->stacks, histogram, stems, uses);
      g_autoptr (CapsymExportFile) file = capsym_export_file_new_in (
          export->path, name, NULL, export->symbolizer->capture, export->cancellable, error);
      Layout layout = choose_layout (export, histogram);

      if (file == NULL)
        return FALSE;
      layout.text = text;
      if (!write_histogram (&layout, histogram->bins, file, error)
          || !capsym_export_file_finish (file, error))
        return FALSE;
      if (export->on_file != NULL)
        export->on_file (file->path, histogram->module->path);
    }
  return TRUE;
}
