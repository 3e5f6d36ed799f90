/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-table-builder-private.h"

#include "base/capsym-jobs-private.h"
#include "base/capsym-sort-private.h"

/* Functions lie all over memory, so each is loaded this many addresses before it is needed. */
#define FUNCTIONS_AHEAD 8

/* What a stock reader shows for an address. */
typedef struct
{
  guint32 name;
  guint32 tag;
  const CapsymFunction *function; /* NULL in a label of several names */
} Label;

typedef struct
{
  CapsymSymbolTable *table;
  Label **labels;         /* by module and function */
  GArray *kernel_records; /* the same for every pid; NULL until they are made */
  GArray *parts;
} TableBuilder;

/* The records of one pid, which a thread of their own can add. */
typedef struct
{
  guint32 pid;
  const CapsymPidAddresses *addresses;
  CapsymSymbolTable *table;
  GArray *records;      /* what is left of `table` once it is complete */
  GPtrArray *ambiguous; /* the sampled addresses, sorted, at which several names meet */
} PidRecords;

/* Sysprof colours these, and takes any tag to mean a system library. */
static const char *
get_tag (const CapsymModule *module)
{
  static const char *const tags[][2] = {
    { "libc.so", "libc" },        { "libc-2.", "libc" },
    { "libglib-2.0.so", "GLib" }, { "libgobject-2.0.so", "GObject" },
    { "libgio-2.0.so", "Gio" },   { "libgtk-4.so", "GTK 4" },
    { "libgtk-3.so", "GTK 3" },   { "libcairo.so", "Cairo" },
    { "libpango", "Pango" },      { "libgallium", "Mesa" },
    { "libEGL_mesa.so", "Mesa" }, { "libmozjs-", "JS" },
    { "libgjs.so", "JS" },        { "libstdc++.so", "libstdc++" },
  };

  if (module->kind >= CAPSYM_MODULE_KERNEL && !g_str_equal (module->path, CAPSYM_GUEST_USER_PATH))
    return "Linux";
  for (gsize i = 0; module->kind == CAPSYM_MODULE_USER && i < G_N_ELEMENTS (tags); i++)
    if (g_str_has_prefix (capsym_module_get_name (module), tags[i][0]))
      return tags[i][1];
  return NULL;
}

/* Sysprof 45 and later take a name that starts like these for a process or a context switch. */
static guint32
add_name (CapsymSymbolTable *table, const char *name)
{
  g_autofree char *spaced
      = *name == '[' || g_str_has_prefix (name, "- -") ? g_strconcat (" ", name, NULL) : NULL;
  return capsym_string_pool_add (table->strings, spaced != NULL ? spaced : name);
}

static Label **
label_functions (CapsymSymbolTable *table, const CapsymSymbolIndex *symbol_index)
{
  Label **labels = g_new0 (Label *, symbol_index->modules->len + 1);

  for (guint i = 0; i < symbol_index->modules->len; i++)
    {
      const CapsymModule *module = symbol_index->modules->pdata[i];
      const guint32 tag = capsym_string_pool_add (table->strings, get_tag (module));

      labels[i] = g_new (Label, module->functions->len + 1);
      for (guint n = 0; module->kind != CAPSYM_MODULE_DATA && n < module->functions->len; n++)
        {
          const CapsymFunction *function = module->functions->pdata[n];
          labels[i][n] = (Label){ add_name (table, function->name), tag, function };
        }
    }
  return labels;
}

static const Label *
get_label (const TableBuilder *self, const CapsymSampledAddress *sampled)
{
  return &self->labels[sampled->function->module->index][sampled->function->index];
}

typedef struct
{
  const Label *label;
  guint64 count;
} NameCount;

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const NameCount *)a)->label->name, ((const NameCount *)b)->label->name);
}

static int
compare_counts (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const NameCount *)b)->count, ((const NameCount *)a)->count);
}

/* The label `first | second` for the sampled addresses of one address, most sampled first. */
static Label
join_labels (const TableBuilder *self, const CapsymSampledAddress *const *addresses, guint count)
{
  g_autoptr (GArray) counts = g_array_new (FALSE, FALSE, sizeof (NameCount));
  g_autoptr (GString) joined = g_string_new (NULL);
  guint n_names = 0;

  for (guint i = 0; i < count; i++)
    g_array_append_vals (counts,
                         &(NameCount){ get_label (self, addresses[i]), addresses[i]->count }, 1);
  g_array_sort (counts, compare_names);
  NameCount *all = (NameCount *)counts->data;
  for (guint i = 0; i < count; i++)
    {
      if (n_names > 0 && all[n_names - 1].label->name == all[i].label->name)
        all[n_names - 1].count += all[i].count;
      else
        all[n_names++] = all[i];
    }
  g_array_sort (g_array_set_size (counts, n_names), compare_counts);

  for (guint i = 0; i < n_names; i++)
    capsym_name_join (joined, i, all[i].label->function->name);
  return (Label){ add_name (self->table, joined->str), all[0].label->tag, NULL };
}

static gboolean
have_one_name (const TableBuilder *self, const CapsymSampledAddress *const *addresses, guint count)
{
  for (guint i = 1; i < count; i++)
    if (get_label (self, addresses[i])->name != get_label (self, addresses[0])->name)
      return FALSE;
  return TRUE;
}

static gboolean
is_kernel (const CapsymSampledAddress *sampled)
{
  return capsym_context_is_kernel (sampled->region->context);
}

static gboolean
can_have_record (const CapsymSampledAddress *sampled, gint32 pid)
{
  return sampled->address != 0 && sampled->address != G_MAXUINT64
         && !sampled->region->resolver->is_named_by_frames
         && !capsym_context_is_data (sampled->region->context)
         && (is_kernel (sampled) || (pid != 0 && pid != -1));
}

static GPtrArray *
sort_by_address (const GPtrArray *addresses)
{
  g_autofree CapsymSortItem *order = g_new (CapsymSortItem, addresses->len);
  GPtrArray *sorted = g_ptr_array_sized_new (addresses->len);

  for (guint i = 0; i < addresses->len; i++)
    order[i] = (CapsymSortItem){ ((const CapsymSampledAddress *)addresses->pdata[i])->address, i };
  capsym_sort_items (order, addresses->len);
  for (guint i = 0; i < addresses->len; i++)
    g_ptr_array_add (sorted, addresses->pdata[order[i].value]);
  return sorted;
}

static void
list_addresses (GPtrArray *addresses, const CapsymPidAddresses *pid, gboolean kernel_only)
{
  for (guint i = 0; i < pid->n_addresses; i++)
    if ((!kernel_only || is_kernel (&pid->addresses[i]))
        && can_have_record (&pid->addresses[i], pid->pid))
      g_ptr_array_add (addresses, &pid->addresses[i]);
}

/* How many of @sorted, from index @first on, have the same address. */
static guint
count_equal_addresses (const GPtrArray *sorted, guint first)
{
  const CapsymSampledAddress *const *addresses = (const CapsymSampledAddress *const *)sorted->pdata;
  guint next = first + 1;

  while (next < sorted->len && addresses[next]->address == addresses[first]->address)
    next++;
  return next - first;
}

static gboolean
has_kernel_record (const TableBuilder *self, const CapsymSampledAddress *const *addresses,
                   guint count)
{
  for (guint i = 0; i < count; i++)
    if (!is_kernel (addresses[i]))
      return FALSE;
  return self->kernel_records != NULL;
}

/* The bytes between two sampled addresses of a function are that function's too. Returns @count,
 * the number of addresses from @first on, with those added that follow in the same function. */
static guint
extend_over_function (const TableBuilder *self, const GPtrArray *sorted, guint first, guint count)
{
  const CapsymSampledAddress *const *from
      = (const CapsymSampledAddress *const *)sorted->pdata + first;

  while (first + count < sorted->len && from[count]->function == from[0]->function
         && from[count]->region == from[0]->region)
    {
      const guint n_equal = count_equal_addresses (sorted, first + count);

      if (has_kernel_record (self, from + count, n_equal)
          || !have_one_name (self, from + count, n_equal))
        break;
      count += n_equal;
    }
  return count;
}

/* Adds a record for each of the @sorted addresses but the ambiguous ones, whose names would change
 * the string pool that all threads share. */
static void
fill_part (const TableBuilder *self, PidRecords *part, const GPtrArray *sorted)
{
  guint64 covered_end = 0;

  part->table = capsym_symbol_table_new_part (self->table);
  part->ambiguous = g_ptr_array_new ();
  for (guint first = 0, count; first < sorted->len; first += count)
    {
      const CapsymSampledAddress *const *equal
          = (const CapsymSampledAddress *const *)sorted->pdata + first;
      const guint64 address = equal[0]->address;

      __builtin_prefetch (equal[MIN (FUNCTIONS_AHEAD, sorted->len - 1 - first)]->function);
      count = count_equal_addresses (sorted, first);
      if (has_kernel_record (self, equal, count))
        {
          if (address < covered_end)
            continue;

          /* The range that all pids share must not replace a record of this pid's own. */
          CapsymSymbolRecord record = *(const CapsymSymbolRecord *)capsym_array_find_floor (
              self->kernel_records, address);
          record.pid = part->pid;
          record.begin = MAX (record.begin, covered_end);
          capsym_symbol_table_add (part->table, record);
          covered_end = record.end;
        }
      else if (have_one_name (self, equal, count))
        {
          const Label *label = get_label (self, equal[0]);

          count = extend_over_function (self, sorted, first, count);
          covered_end = equal[count - 1]->address + 1;
          capsym_symbol_table_add (
              part->table,
              (CapsymSymbolRecord){ address, covered_end, part->pid, label->name, label->tag });
        }
      else
        {
          for (guint i = 0; i < count; i++)
            g_ptr_array_add (part->ambiguous, (gpointer)equal[i]);
          covered_end = address + 1;
        }
    }
}

/* Adds the ambiguous addresses. Only one thread calls this for a part that has any, so that the
 * order of the strings does not depend on timing. */
static void
complete_part (const TableBuilder *self, PidRecords *part)
{
  g_autoptr (GPtrArray) sorted = g_steal_pointer (&part->ambiguous);

  for (guint first = 0, count; first < sorted->len; first += count)
    {
      const CapsymSampledAddress *const *equal
          = (const CapsymSampledAddress *const *)sorted->pdata + first;
      count = count_equal_addresses (sorted, first);

      const Label label = join_labels (self, equal, count);
      capsym_symbol_table_add (part->table,
                               (CapsymSymbolRecord){ equal[0]->address, equal[0]->address + 1,
                                                     part->pid, label.name, label.tag });
    }
  part->records = capsym_symbol_table_list_records (part->table);
  g_clear_pointer (&part->table, capsym_symbol_table_free);
}

static void
fill_part_of_pid (guint index, guint worker, gpointer data)
{
  const TableBuilder *self = data;
  PidRecords *part = &g_array_index (self->parts, PidRecords, index);
  g_autoptr (GPtrArray) addresses = g_ptr_array_sized_new (part->addresses->n_addresses);

  list_addresses (addresses, part->addresses, FALSE);
  fill_part (self, part, addresses);

  /* The next pid reuses the sequence's memory while that is in the processor's cache. */
  if (part->ambiguous->len == 0)
    complete_part (self, part);
}

/* The records of the unsorted @addresses of several pids, all under pid 0. */
static GArray *
make_records_for_pid_zero (const TableBuilder *self, const GPtrArray *addresses)
{
  g_autoptr (GPtrArray) sorted = sort_by_address (addresses);
  PidRecords part = { 0 };

  fill_part (self, &part, sorted);
  complete_part (self, &part);
  return part.records;
}

static GArray *
make_kernel_records (const TableBuilder *self, const GArray *pids)
{
  g_autoptr (GPtrArray) addresses = g_ptr_array_new ();

  for (guint i = 0; i < pids->len; i++)
    list_addresses (addresses, &g_array_index (pids, CapsymPidAddresses, i), TRUE);
  return make_records_for_pid_zero (self, addresses);
}

GBytes *
capsym_build_symbol_table (const GArray *pids, const CapsymSymbolIndex *symbol_index,
                           guint n_workers, gboolean swap, GError **error)
{
  g_autoptr (CapsymSymbolTable) table = capsym_symbol_table_new ();
  g_autoptr (GPtrArray) lists = g_ptr_array_new_with_free_func ((GDestroyNotify)g_array_unref);
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (PidRecords));
  g_autoptr (GPtrArray) addresses_of_zero = g_ptr_array_new ();
  TableBuilder self = { table, label_functions (table, symbol_index), NULL, parts };
  g_autoptr (GArray) kernel_records = make_kernel_records (&self, pids);

  self.kernel_records = kernel_records;
  for (guint i = 0; i < pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (pids, CapsymPidAddresses, i);

      /* Sysprof 45 and later look up the samples of pid -1 under pid 0. */
      if (pid->pid == 0 || pid->pid == -1)
        list_addresses (addresses_of_zero, pid, FALSE);
      if (pid->pid != 0)
        g_array_append_vals (parts, &(PidRecords){ pid->pid, pid }, 1);
    }

  capsym_jobs_run (n_workers, parts->len, fill_part_of_pid, &self, NULL);
  for (guint i = 0; i < parts->len; i++)
    {
      PidRecords *part = &g_array_index (parts, PidRecords, i);

      if (part->records == NULL)
        complete_part (&self, part);
      g_ptr_array_add (lists, part->records);
    }
  g_ptr_array_insert (lists, 0, make_records_for_pid_zero (&self, addresses_of_zero));

  for (guint i = 0; self.labels[i] != NULL; i++)
    g_free (self.labels[i]);
  g_free (self.labels);
  return capsym_symbol_records_to_blob ((GArray *const *)lists->pdata, lists->len, table->strings,
                                        swap, error);
}
