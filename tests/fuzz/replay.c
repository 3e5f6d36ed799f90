/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a fuzz target on the files that are named, without libFuzzer. */
#include "fuzz.h"

int
main (int argc, char **argv)
{
  for (int i = 1; i < argc; i++)
    {
      g_autofree char *data = NULL;
      gsize size;

      g_assert_true (g_file_get_contents (argv[i], &data, &size, NULL));
      LLVMFuzzerTestOneInput ((const uint8_t *)data, size);
    }
  return argc < 2;
}
