/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* kallsyms, module lists, perf maps and jitdumps. */
#include "fuzz.h"

#include "base/capsym-text-private.h"
#include "files/capsym-jit-files-private.h"
#include "resolve/jit/capsym-jit-read-private.h"
#include "resolve/kernel/capsym-kernel-state-private.h"
#include "unwind/capsym-cfi-private.h"
#include "unwind/capsym-jit-frames-private.h"

static void
try_kernel_lists (GBytes *bytes)
{
  g_autoptr (GArray) modules = capsym_kernel_modules_parse (bytes, NULL, NULL);
  g_autoptr (CapsymKallsyms) kallsyms = capsym_kallsyms_new (bytes, NULL);

  for (guint i = 0; kallsyms != NULL && i + 1 < kallsyms->n_lines; i++)
    {
      const CapsymKernelSymbol function = capsym_kallsyms_get_function (kallsyms, i);
      const CapsymKernelSymbol variable
          = capsym_kallsyms_find_variable (kallsyms, kallsyms->lines[i].key);

      g_assert_true (function.name == NULL
                     || (function.start < function.end && variable.name == NULL));
      g_assert_cmpuint (MAX (function.end, variable.end), <=, kallsyms->lines[i + 1].key);
    }
}

static void
try_symbol (const CapsymJitTable *table, const CapsymJitSymbol *symbol, gint64 time)
{
  g_autoptr (CapsymModule) module = capsym_module_new (CAPSYM_MODULE_JIT, symbol->module->path);
  g_autofree char *name = capsym_text_dup_printable (symbol->name);
  CapsymOffsetRange ranges[] = { { symbol->offset }, { symbol->offset + symbol->size - 1 } };
  CapsymSpan span = CAPSYM_SPAN_ALL;
  CapsymJitCandidates found, again;

  g_assert_true (g_utf8_validate (name, -1, NULL) && capsym_text_is_printable (name));
  capsym_jitdump_find_lines (symbol, module, ranges, G_N_ELEMENTS (ranges));

  /* The answer must hold at the corners of its span. */
  capsym_jit_table_lookup (table, symbol->address, time, &span, &found);
  g_assert_true (capsym_span_contains (&span, symbol->address, time));
  for (guint corner = 0; corner < 4; corner++)
    {
      capsym_jit_table_lookup (table, corner & 1 ? span.start : span.last,
                               corner & 2 ? span.from : span.until, &CAPSYM_SPAN_ALL, &again);
      g_assert_cmpmem (found.symbols, found.count * sizeof (gpointer), again.symbols,
                       again.count * sizeof (gpointer));
    }
  if (found.count < 2)
    return;
  capsym_jit_table_list_candidates (table, found.symbols[0], symbol->address, found.count, &again);
  g_assert_cmpmem (found.symbols, found.count * sizeof (gpointer), again.symbols,
                   again.count * sizeof (gpointer));
}

static void
try_frames (const CapsymJitFrames *frames, guint64 address)
{
  guint64 file_offset;
  g_autoptr (GBytes) image = capsym_jit_frames_dup_image (frames, address, &file_offset);
  if (image == NULL)
    return;

  g_autoptr (CapsymFile) file = capsym_file_new_for_bytes (image, "image");
  CapsymCfi *cfi = capsym_cfi_new (file, "x86_64");
  g_assert_nonnull (capsym_cfi_find (cfi, file_offset, FALSE));
  capsym_cfi_free (cfi);
}

static void
try_jit_files (CapsymFile *file)
{
  const CapsymGrowthStep steps[] = { { 16, G_MININT64, 10 }, { 48, 8, 20 }, { 128, 30, 40 } };
  g_autoptr (GArray) growth = g_array_new (FALSE, FALSE, sizeof (CapsymGrowthStep));
  g_autoptr (CapsymJitTable) table = capsym_jit_table_new (FALSE);

  g_array_append_vals (growth, steps, file->size % (G_N_ELEMENTS (steps) + 1));
  capsym_perf_map_read (table, file, growth, NULL);
  capsym_jitdump_read (table, file, TRUE, NULL);
  capsym_jitdump_read (table, file, FALSE, NULL);
  capsym_jit_table_finish (table);
  for (guint i = 0; i < table->symbols->len; i++)
    if (g_array_index (table->symbols, CapsymJitSymbol, i).name != NULL)
      try_symbol (table, &g_array_index (table->symbols, CapsymJitSymbol, i), i * 7 % 50);

  CapsymJitFrames *frames = capsym_jit_frames_new (capsym_file_ref (file), TRUE);
  capsym_jit_frames_advance (frames, 20);
  capsym_jit_frames_advance (frames, G_MAXINT64);
  for (guint i = 0; i < MIN (table->symbols->len, 16); i++)
    try_frames (frames, g_array_index (table->symbols, CapsymJitSymbol, i).address);
  capsym_jit_frames_free (frames);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (CapsymFile) file = fuzz_open_file (data, size);

  try_kernel_lists (file->bytes);
  try_jit_files (file);
  return 0;
}
