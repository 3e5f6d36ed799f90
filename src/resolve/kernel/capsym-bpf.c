/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/kernel/capsym-bpf-private.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

/* The kernel's limit on the functions of one program. */
#define MAX_FUNCTIONS 256

static int
call (int command, union bpf_attr *attr)
{
  return (int)syscall (SYS_bpf, command, attr, sizeof *attr);
}

static void
add_program (GArray *ranges, guint32 id)
{
  guint64 starts[MAX_FUNCTIONS] = { 0 };
  guint32 sizes[MAX_FUNCTIONS] = { 0 };
  struct bpf_prog_info info;
  union bpf_attr attr;

  /* The kernel insists that all else is zero, padding too. */
  memset (&attr, 0, sizeof attr);
  attr.prog_id = id;
  capsym_autofd int fd = call (BPF_PROG_GET_FD_BY_ID, &attr);

  memset (&info, 0, sizeof info);
  info.nr_jited_ksyms = info.nr_jited_func_lens = MAX_FUNCTIONS;
  info.jited_ksyms = (guintptr)starts;
  info.jited_func_lens = (guintptr)sizes;
  attr.info.bpf_fd = fd;
  attr.info.info_len = sizeof info;
  attr.info.info = (guintptr)&info;
  if (fd < 0 || call (BPF_OBJ_GET_INFO_BY_FD, &attr) != 0)
    return;

  /* The load time is of a clock that also counts the time asleep. */
  struct timespec since_boot;

  clock_gettime (CLOCK_BOOTTIME, &since_boot);

  const gint64 load_time = capsym_now () - capsym_timespec_ns (since_boot) + (gint64)info.load_time;

  for (guint i = 0; i < MAX_FUNCTIONS && starts[i] != 0; i++)
    g_array_append_vals (ranges, &(CapsymBpfCode){ starts[i], starts[i] + sizes[i], load_time }, 1);
}

GArray *
capsym_bpf_list_code (void)
{
  GArray *ranges = g_array_new (FALSE, FALSE, sizeof (CapsymBpfCode));
  union bpf_attr attr;

  memset (&attr, 0, sizeof attr);
  for (; call (BPF_PROG_GET_NEXT_ID, &attr) == 0; attr.start_id = attr.next_id)
    add_program (ranges, attr.next_id);
  return ranges;
}
