/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An `.sframe` section, for each machine that has the format. */
#include "fuzz.h"

#include "unwind/capsym-sframe-private.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const char *const architectures[] = { "x86_64", "aarch64" };

  for (guint i = 0; i < G_N_ELEMENTS (architectures); i++)
    for (guint64 vaddr = 0; vaddr < N_PLACES * STRIDE; vaddr += STRIDE)
      {
        const CapsymMachine *machine = capsym_machine_find (architectures[i], FALSE);
        CapsymUnwindRules rules = { 0 };

        capsym_sframe_find (capsym_cursor (data, size, FALSE), N_PLACES * STRIDE / 2, machine,
                            vaddr, &rules);
        g_assert_cmpuint (rules.n_saved, <=, 2);
      }
  return 0;
}
