/* kallsyms, module lists, perf maps and jitdumps. */
#include "fuzz.h"

#include "base/capsym-text-private.h"
#include "resolve/jit/capsym-jit-table-private.h"
#include "resolve/kernel/capsym-kernel-state-private.h"

static void
try_kernel_lists (GBytes *bytes)
{
  g_autoptr (GArray) modules = capsym_kernel_modules_parse (bytes, NULL, NULL);
  g_autoptr (CapsymKallsyms) kallsyms = capsym_kallsyms_new (bytes, NULL);

  for (guint i = 1; kallsyms != NULL && i < kallsyms->symbols->len; i++)
    {
      const CapsymKernelSymbol *symbol = &g_array_index (kallsyms->symbols, CapsymKernelSymbol, i);
      g_assert_true (symbol[-1].start < symbol[-1].end && symbol[-1].end <= symbol->start);
    }
}

static void
try_jit_files (const CapsymFile *file)
{
  g_autoptr (CapsymJitTable) table = capsym_jit_table_new ();

  capsym_jit_table_add_perf_map (table, file, NULL);
  capsym_jit_table_add_jitdump (table, file, TRUE, NULL);
  capsym_jit_table_add_jitdump (table, file, FALSE, NULL);
  capsym_jit_table_finish (table);
  for (guint i = 0; i < table->symbols->len; i++)
    {
      g_autofree char *name
          = capsym_text_dup_printable (g_array_index (table->symbols, CapsymJitSymbol, i).name);
      g_assert_true (g_utf8_validate (name, -1, NULL) && capsym_text_is_printable (name));
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (CapsymFile) file = fuzz_open_file (data, size);

  try_kernel_lists (file->bytes);
  try_jit_files (file);
  return 0;
}
