/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The whole unwinder. The input is the mapped file, and also gives the samples' stacks. */
#include "fuzz.h"

#include "capture/capsym-stack-private.h"
#include "unwind/capsym-unwinder-private.h"

#define CODE_ADDRESS 0x10000
#define STACK_ADDRESS 0x800000
#define N_WORDS 160
#define N_CHAINED 8
#define N_SAMPLES 48
#define MAX_CALLERS 64

static gconstpointer
identify (const CapsymMap *map, gpointer file)
{
  return file;
}

static CapsymFile *
open_file (gconstpointer identity, gpointer file)
{
  return capsym_file_ref (file);
}

/* Mostly addresses of code or of the stack, so that walks get somewhere. */
static guint64
make_word (const uint8_t *data, size_t size, size_t index)
{
  const guint value = data[2 * index % size] | data[(2 * index + 1) % size] << 8;
  return value % 4 == 1 ? STACK_ADDRESS + 8 * (value / 4 % (2 * N_WORDS))
                        : CODE_ADDRESS + value % size;
}

static void
unwind_samples (const char *architecture, CapsymFile *file, const CapsymProcess *process,
                const uint8_t *data)
{
  const CapsymMachine *machine = capsym_machine_find (architecture, FALSE);
  g_autoptr (CapsymUnwinder) unwinder
      = capsym_unwinder_new (architecture, &(CapsymUnwindFiles){ identify, open_file, file });
  guint64 words[N_WORDS], registers[64], callers[MAX_CALLERS];
  CapsymStackEnd end;

  for (guint n = 0; n < N_SAMPLES; n++)
    {
      for (guint i = 0; i < N_WORDS; i++)
        words[i] = make_word (data, file->size, n / 4 * N_WORDS + i);
      memcpy (registers, words, sizeof registers);
      registers[machine->perf_numbers[machine->sp]] = STACK_ADDRESS;

      /* A blocked thread has only these two registers. */
      const guint64 blocked[] = { STACK_ADDRESS, CODE_ADDRESS };
      const guint64 blocked_mask
          = 1ULL << machine->perf_numbers[machine->sp] | 1ULL << machine->perf_numbers[machine->pc];
      if (n % 3 == 0)
        memcpy (registers, blocked, sizeof blocked);

      const CapsymUnwindRequest request
          = { process, 1 + n % 2, .joins = TRUE,
              .state = { .pc = CODE_ADDRESS + n * file->size / N_SAMPLES,
                         .perf_mask = n % 3 == 0   ? blocked_mask
                                      : n % 7 == 0 ? 0
                                                   : G_MAXUINT64,
                         .registers = capsym_cursor (registers, sizeof registers, FALSE),
                         .stack = capsym_cursor (words, sizeof words * (3 - n % 4) / 3, FALSE),
                         .chain = capsym_cursor (words, sizeof *words * N_CHAINED, FALSE) } };
      const guint count = capsym_unwinder_unwind (unwinder, &request, callers, MAX_CALLERS, &end);

      /* Nothing but addresses of code may reach a capture. */
      for (guint i = 0; i < count; i++)
        g_assert_true (callers[i] == CAPSYM_MARKER_USER || callers[i] - CODE_ADDRESS <= file->size);
      if (n % 16 == 15)
        capsym_unwinder_add_thread (unwinder, 2, 2, 1);
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  if (size == 0)
    return 0;

  g_autoptr (CapsymFile) file = fuzz_open_file (data, size);
  CapsymProcess *process = capsym_process_new (1, G_MININT64, NULL);

  capsym_process_add_map (
      process,
      &(CapsymMap){ .pid = 1, .start = CODE_ADDRESS, .end = CODE_ADDRESS + size, .path = "/fuzz" });
  capsym_process_index_maps (process);
  unwind_samples ("x86_64", file, process, data);
  unwind_samples ("aarch64", file, process, data);
  capsym_process_unref (process);
  return 0;
}
