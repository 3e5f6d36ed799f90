/* For each sampled file, gprof's histogram of the addresses at which stacks end. */
#include "export/capsym-export-private.h"

#include "base/capsym-sort-private.h"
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
  const char *dimension;
  guint64 unit; /* of weights */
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

static GArray *
list_histograms (const CapsymStacks *stacks)
{
  GArray *histograms = g_array_new (FALSE, FALSE, sizeof (Histogram));
  g_autoptr (GHashTable) numbers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree guint64 *weights = g_new0 (guint64, stacks->frames->len);

  g_array_set_clear_func (histograms, clear_histogram);
  for (guint i = 0; i < stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, i);
      capsym_weight_add (&weights[stack->frames[stack->depth - 1]], stack->weight);
    }
  for (guint i = 0; i < stacks->frames->len; i++)
    {
      const CapsymLocation *location = &capsym_stacks_get_frame (stacks, i)->location;
      const CapsymModule *module = location->function->module;
      if (weights[i] == 0 || module->kind != CAPSYM_MODULE_USER || *module->path == '[')
        continue;

      g_autofree char *key
          = g_strjoin (" ", module->build_id != NULL ? module->build_id : "", module->path, NULL);
      guint number = GPOINTER_TO_UINT (g_hash_table_lookup (numbers, key));
      if (number == 0)
        {
          number
              = g_array_append_vals (
                    histograms, &(Histogram){ module, g_array_new (FALSE, FALSE, sizeof (Bin)) }, 1)
                    ->len;
          g_hash_table_insert (numbers, g_steal_pointer (&key), GUINT_TO_POINTER (number));
        }

      Histogram *histogram = &g_array_index (histograms, Histogram, number - 1);
      g_array_append_vals (histogram->bins, &(Bin){ get_bin_index (location), weights[i] }, 1);
      histogram->highest_address
          = MAX (histogram->highest_address, location->offset + location->bias);
    }
  return histograms;
}

static Layout
choose_layout (const CapsymExport *export, const Histogram *histogram)
{
  static const char *const architectures_32[]
      = { "i386", "arm", "ppc", "riscv32", "s390", "mips", NULL };
  static const char *const byte_units[] = { "bytes", "kB", "MB", "GB", "TB" };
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
                    .dimension = "samples",
                    .unit = 1 };

  if (export->stacks->metric.weight == CAPSYM_WEIGHT_BYTES)
    {
      /* gprof adds bins up in an int. */
      guint power = 0;
      for (; export->stacks->total / layout.unit > G_MAXINT32; power++)
        layout.unit *= 1000;
      layout.dimension = byte_units[power];
    }
  else if (capture->origin.frequency != 0)
    {
      layout.rate = MIN (capture->origin.frequency, G_MAXINT32);
      layout.dimension = "seconds";
    }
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
  for (guint i = 0; i < n_kept; i++)
    bins[i].weight = (bins[i].weight + unit / 2) / unit;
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

/* The module's name comes from the capture, so only plain characters of it are used. */
static char *
dup_file_name (const CapsymModule *module, GHashTable *uses)
{
  char *name = g_strcanon (g_strndup (capsym_module_get_name (module), MAX_NAME_LENGTH),
                           G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-._", '_');
  const guint use = GPOINTER_TO_UINT (g_hash_table_lookup (uses, name)) + 1;
  char *file_name = use > 1 ? g_strdup_printf ("gmon.%s~%u.out", name, use)
                            : g_strdup_printf ("gmon.%s.out", name);

  g_hash_table_insert (uses, name, GUINT_TO_POINTER (use));
  return file_name;
}

gboolean
capsym_write_gmon (CapsymExport *export, GError **error)
{
  g_autoptr (GArray) histograms = list_histograms (export->stacks);
  g_autoptr (GHashTable) uses = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < histograms->len; i++)
    {
      const Histogram *histogram = &g_array_index (histograms, Histogram, i);
      g_autofree char *name = dup_file_name (histogram->module, uses);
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
