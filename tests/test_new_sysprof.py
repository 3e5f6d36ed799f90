# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sysprof 45 and later read the names that capsym embeds. Debian 13 has their library, and Debian 12 does not."""
import collections
import shlex

import pytest

from support import tools

# It leaves the choice of symbolizers to Sysprof, as the window does.
READER = r"""#include <sysprof.h>
int main(int argc, char **argv) {
  SysprofDocument *document = sysprof_document_loader_load(sysprof_document_loader_new(argv[1]), NULL, NULL);
  GListModel *samples = sysprof_document_list_samples(document);
  for (guint i = 0; i < g_list_model_get_n_items(samples); i++) {
    SysprofSymbol *symbols[128];
    SysprofAddressContext context;
    guint n = sysprof_document_symbolize_traceable(document, g_list_model_get_item(samples, i), symbols, 128, &context);
    for (guint k = 0; k < n; k++)
      if (sysprof_symbol_get_kind(symbols[k]) != SYSPROF_SYMBOL_KIND_CONTEXT_SWITCH)
        printf("%s;", sysprof_symbol_get_name(symbols[k]));
    puts("");
  }
}"""


def test_it_names_a_program_that_is_gone():
    flags = tools.run("pkg-config", "--cflags", "--libs", "sysprof-6", status=None)
    if flags.returncode != 0:
        pytest.skip("needs libsysprof-6, of Sysprof 45 or later")
    reader = tools.build("reader", READER, *shlex.split(flags.stdout))
    program = tools.build("program", "HOT(busy) int main(void) { busy(); }")
    capture = tools.record(program)
    program.unlink()

    ours = sum(names[:2] == ["busy", "main"] for names in tools.table_names(capture))
    theirs = collections.Counter(tuple(line.split(";")[:2]) for line in tools.run(reader, capture).stdout.splitlines())
    assert theirs["busy", "main"] == ours > 0, theirs
