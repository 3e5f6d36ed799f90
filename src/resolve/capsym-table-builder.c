#include "resolve/capsym-table-builder-private.h"

#include "base/capsym-jobs-private.h"
#include "base/capsym-sort-private.h"

#define MAX_NAMES_AT_ONE_ADDRESS 3

/* What a stock reader shows for an address. */
typedef struct
{
  guint32 name;
  guint32 tag;
  const CapsymFunction *function; /* NULL where several share the address */
} Label;

typedef struct
{
  CapsymSymbolTable *table;
  Label **labels;         /* by module and function */
  GArray *kernel_records; /* the same for every pid */
  GArray *runs;
} Tabulation;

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
      for (guint n = 0; n < module->functions->len; n++)
        {
          const CapsymFunction *function = module->functions->pdata[n];
          labels[i][n] = (Label){ add_name (table, function->name), tag, function };
        }
    }
  return labels;
}

static const Label *
get_label (const Tabulation *self, const CapsymSampledAddress *sampled)
{
  return &self->labels[sampled->function->module->index][sampled->function->index];
}

typedef struct
{
  const Label *label;
  guint64 count;
} Share;

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const Share *)a)->label->name, ((const Share *)b)->label->name);
}

static int
compare_counts (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const Share *)b)->count, ((const Share *)a)->count);
}

static Label
join_labels (const Tabulation *self, const CapsymSampledAddress *const *addresses, guint count)
{
  g_autoptr (GArray) shares = g_array_new (FALSE, FALSE, sizeof (Share));
  g_autoptr (GString) joined = g_string_new (NULL);
  guint n_names = 0;

  for (guint i = 0; i < count; i++)
    g_array_append_vals (shares, &(Share){ get_label (self, addresses[i]), addresses[i]->count },
                         1);
  g_array_sort (shares, compare_names);
  Share *all = (Share *)shares->data;
  for (guint i = 0; i < count; i++)
    {
      if (n_names > 0 && all[n_names - 1].label->name == all[i].label->name)
        all[n_names - 1].count += all[i].count;
      else
        all[n_names++] = all[i];
    }
  g_array_sort (g_array_set_size (shares, n_names), compare_counts);

  for (guint i = 0; i < MIN (n_names, MAX_NAMES_AT_ONE_ADDRESS + 1); i++)
    g_string_append_printf (joined, "%s%s", i > 0 ? " | " : "",
                            i < MAX_NAMES_AT_ONE_ADDRESS ? all[i].label->function->name : "…");
  return (Label){ add_name (self->table, joined->str), all[0].label->tag, NULL };
}

/* For the sites of one address. */
static Label
choose_label (const Tabulation *self, const CapsymSampledAddress *const *addresses, guint count)
{
  const Label *first = get_label (self, addresses[0]);

  for (guint i = 1; i < count; i++)
    if (get_label (self, addresses[i])->name != first->name)
      return join_labels (self, addresses, count);
  return *first;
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
         && (is_kernel (sampled)
             || (pid != 0 && pid != -1 && sampled->region->type != CAPSYM_REGION_JITMAP));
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
list_sites (GPtrArray *addresses, const CapsymPidAddresses *pid, gboolean kernel_only)
{
  for (guint i = 0; i < pid->n_addresses; i++)
    if ((!kernel_only || is_kernel (&pid->addresses[i]))
        && can_have_record (&pid->addresses[i], pid->pid))
      g_ptr_array_add (addresses, &pid->addresses[i]);
}

/* Cuts the shared record of a kernel function to the room that this pid's other records leave. */
static void
add_kernel_record (GArray *records, CapsymSymbolRecord record, guint64 address)
{
  CapsymSymbolRecord *last
      = records->len > 0 ? &g_array_index (records, CapsymSymbolRecord, records->len - 1) : NULL;

  if (last != NULL && address < last->end)
    return;
  if (last != NULL)
    record.begin = MAX (record.begin, last->end);
  g_array_append_val (records, record);
}

/* @addresses are sorted. A record grows while the addresses stay in one function of one mapping. */
static GArray *
make_records (const Tabulation *self, const GPtrArray *sorted, guint32 pid)
{
  GArray *records = g_array_new (FALSE, FALSE, sizeof (CapsymSymbolRecord));
  const CapsymSampledAddress *const *addresses = (const CapsymSampledAddress *const *)sorted->pdata;
  const CapsymFunction *open_function = NULL;
  const CapsymRegion *open_region = NULL;

  for (guint first = 0, next = 0; first < sorted->len; first = next)
    {
      const guint64 address = addresses[first]->address;
      gboolean is_shared = self->kernel_records != NULL;
      for (; next < sorted->len && addresses[next]->address == address; next++)
        is_shared = is_shared && is_kernel (addresses[next]);

      if (is_shared)
        {
          CapsymSymbolRecord record = *(const CapsymSymbolRecord *)capsym_array_find_floor (
              self->kernel_records, address);
          record.pid = pid;
          add_kernel_record (records, record, address);
          open_function = NULL;
          continue;
        }

      const Label label = choose_label (self, addresses + first, next - first);
      CapsymSymbolRecord *last
          = records->len > 0 ? &g_array_index (records, CapsymSymbolRecord, records->len - 1)
                             : NULL;
      if (last != NULL && label.function != NULL && label.function == open_function
          && addresses[first]->region == open_region)
        last->end = address + 1;
      else
        {
          if (last != NULL)
            last->end = MIN (last->end, address);
          g_array_append_vals (
              records, &(CapsymSymbolRecord){ address, address + 1, pid, label.name, label.tag },
              1);
        }
      open_function = label.function;
      open_region = addresses[first]->region;
    }
  return records;
}

static void
add_run (Tabulation *self, const GPtrArray *sorted, gint32 pid)
{
  const CapsymSymbolTableRun run = { .records = make_records (self, sorted, pid) };
  g_array_append_val (self->runs, run);
}

static void
sequence_run (guint index, guint worker, gpointer runs)
{
  CapsymSymbolTableRun *run = &g_array_index ((GArray *)runs, CapsymSymbolTableRun, index);
  *run = capsym_symbol_table_run_new (run->records);
}

static GArray *
make_kernel_records (const Tabulation *self, const GArray *pids)
{
  g_autoptr (GPtrArray) addresses = g_ptr_array_new ();

  for (guint i = 0; i < pids->len; i++)
    list_sites (addresses, &g_array_index (pids, CapsymPidAddresses, i), TRUE);
  g_autoptr (GPtrArray) sorted = sort_by_address (addresses);
  return make_records (self, sorted, 0);
}

CapsymSymbolTable *
capsym_build_symbol_table (const GArray *pids, const CapsymSymbolIndex *symbol_index,
                           guint n_workers)
{
  CapsymSymbolTable *table = capsym_symbol_table_new ();
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (CapsymSymbolTableRun));
  g_autoptr (GPtrArray) addresses = g_ptr_array_new ();
  g_autoptr (GPtrArray) sites_of_zero = g_ptr_array_new ();
  Tabulation self = { table, label_functions (table, symbol_index), NULL, runs };
  g_autoptr (GArray) kernel_records = make_kernel_records (&self, pids);

  self.kernel_records = kernel_records;
  for (guint i = 0; i < pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (pids, CapsymPidAddresses, i);

      /* Sysprof 45 and later look up the samples of pid -1 under pid 0. */
      if (pid->pid == 0 || pid->pid == -1)
        list_sites (sites_of_zero, pid, FALSE);
      if (pid->pid == 0)
        continue;
      g_ptr_array_set_size (addresses, 0);
      list_sites (addresses, pid, FALSE);
      add_run (&self, addresses, pid->pid);
    }
  g_autoptr (GPtrArray) sorted_of_zero = sort_by_address (sites_of_zero);
  add_run (&self, sorted_of_zero, 0);

  capsym_jobs_run (n_workers, runs->len, sequence_run, runs, NULL);
  for (guint i = 0; i < runs->len; i++)
    capsym_symbol_table_insert_run (table, &g_array_index (runs, CapsymSymbolTableRun, i));
  for (guint i = 0; self.labels[i] != NULL; i++)
    g_free (self.labels[i]);
  g_free (self.labels);
  return table;
}
