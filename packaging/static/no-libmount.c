/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Debian has no static libmount. GIO refers to it for listing mounts, which capsym never asks of
 * GIO, so these definitions only satisfy the linker. */

#include <stdio.h>
#include <stdlib.h>

#define NEVER_CALLED(name)                                                                         \
  void name (void);                                                                                \
  void name (void)                                                                                 \
  {                                                                                                \
    fputs ("capsym: this static build has no " #name "\n", stderr);                                \
    abort ();                                                                                      \
  }

NEVER_CALLED (mnt_free_iter)
NEVER_CALLED (mnt_free_table)
NEVER_CALLED (mnt_fs_get_fstype)
NEVER_CALLED (mnt_fs_get_options)
NEVER_CALLED (mnt_fs_get_root)
NEVER_CALLED (mnt_fs_get_source)
NEVER_CALLED (mnt_fs_get_target)
NEVER_CALLED (mnt_fs_strdup_options)
NEVER_CALLED (mnt_get_builtin_optmap)
NEVER_CALLED (mnt_get_fstab_path)
NEVER_CALLED (mnt_has_regular_mtab)
NEVER_CALLED (mnt_new_iter)
NEVER_CALLED (mnt_new_table)
NEVER_CALLED (mnt_optstr_get_flags)
NEVER_CALLED (mnt_table_next_fs)
NEVER_CALLED (mnt_table_parse_fstab)
NEVER_CALLED (mnt_table_parse_mtab)
