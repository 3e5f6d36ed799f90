/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the fuzz targets share. Each is linked with libFuzzer, or else with replay.c. */
#pragma once

#include "base/capsym-io-private.h"
#include "files/capsym-file-private.h"
#include "resolve/elf/capsym-elf-module-private.h"

#include <stdint.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);

__attribute__ ((constructor)) static void
fuzz_parse_in_this_process (void)
{
  capsym_worker_do_without ();
}

static inline int
fuzz_open_fd (const uint8_t *data, size_t size)
{
  const int fd = memfd_create ("fuzz", MFD_CLOEXEC);
  g_assert_true (capsym_write_at (fd, data, size, 0));
  return fd;
}

static inline CapsymFile *
fuzz_open_file (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  return capsym_file_new_for_bytes (bytes, "fuzz");
}

/* The seeds have their code at addresses that equal its offsets. */
#define N_PLACES 512
#define STRIDE 3

static inline void
fuzz_resolve (CapsymFile *file)
{
  g_autoptr (CapsymModule) module = capsym_module_new (CAPSYM_MODULE_USER, "fuzz");
  const CapsymSymbolOptions options = { .lines = TRUE, .demangle = TRUE };
  CapsymProgress progress = { 0 };
  g_autoptr (CapsymWorkerPool) workers = capsym_worker_pool_new ();
  g_auto (CapsymModuleFiles) files = { 0 };

  for (guint64 offset = 0; offset < MIN (file->size, N_PLACES * STRIDE); offset += STRIDE)
    g_array_append_vals (module->ranges, &(CapsymOffsetRange){ offset, offset }, 1);
  capsym_module_files_find_for_given (&files, file, &options, &progress);
  capsym_elf_name_image (&(CapsymResolveRequest){ module, &options, &progress,
                                                  &(CapsymResolverInputs){ .workers = workers } },
                         &files, 0);
  for (guint i = 0; i < module->functions->len; i++)
    g_assert_true (
        g_utf8_validate (((const CapsymFunction *)module->functions->pdata[i])->name, -1, NULL));
}
