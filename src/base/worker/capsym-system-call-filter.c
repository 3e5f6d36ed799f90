/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/worker/capsym-system-call-filter-private.h"

#include <fcntl.h>
#include <link.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ALLOW SECCOMP_RET_ALLOW
#define REFUSE (SECCOMP_RET_ERRNO | ENOSYS)
#define GIVE_ZERO SECCOMP_RET_ERRNO

/* s390 has the stack first. */
#ifdef __s390__
#define CLONE_FLAGS_ARGUMENT 1
#else
#define CLONE_FLAGS_ARGUMENT 0
#endif

/* Gives @action if the low word of an argument, under @mask, is @value. A @mask of 0 always does.
 */
typedef struct
{
  guint32 number;
  guint32 action;
  guint argument;
  guint32 mask;
  guint32 value;
} Rule;

/* The first rule that applies decides. */
static const Rule rules[] = {
  { SYS_recvmsg, ALLOW },
  { SYS_sendmsg, ALLOW },
  { SYS_pread64, ALLOW },
  { SYS_read, ALLOW },
  { SYS_write, ALLOW },
  { SYS_writev, ALLOW },
  { SYS_pwrite64, ALLOW },
  { SYS_lseek, ALLOW },
  { SYS_memfd_create, ALLOW },
  { SYS_dup3, ALLOW },
  { SYS_fcntl, ALLOW, 1, G_MAXUINT32, F_GETFD },
  { SYS_openat, GIVE_ZERO, 2, O_ACCMODE, O_RDONLY },
  { SYS_close, GIVE_ZERO, 0, G_MAXUINT32, STDIN_FILENO },
  { SYS_close, ALLOW },
  { SYS_statx, ALLOW, 2, AT_EMPTY_PATH, AT_EMPTY_PATH },

  { SYS_brk, ALLOW },
  { SYS_munmap, ALLOW },
  { SYS_mremap, ALLOW },
  { SYS_mprotect, ALLOW },
  { SYS_madvise, ALLOW },

  /* Threads, and the demangler's child with its time limit. */
  { SYS_clone, ALLOW, CLONE_FLAGS_ARGUMENT, CLONE_THREAD, CLONE_THREAD },
  { SYS_clone, ALLOW, CLONE_FLAGS_ARGUMENT, G_MAXUINT32, CLONE_VM | CLONE_VFORK },
  { SYS_futex, ALLOW },
  { SYS_set_robust_list, ALLOW },
  { SYS_sched_yield, ALLOW },
  { SYS_wait4, ALLOW },
  { SYS_timer_create, ALLOW },
  { SYS_timer_settime, ALLOW },
  { SYS_clock_gettime, ALLOW },
  { SYS_rt_sigaction, ALLOW },
  { SYS_rt_sigprocmask, ALLOW },
  { SYS_rt_sigreturn, ALLOW },
  { SYS_getpid, ALLOW },
  { SYS_gettid, ALLOW },
  { SYS_getrandom, ALLOW },
  { SYS_exit, ALLOW },
  { SYS_exit_group, ALLOW },

/* Those that only some architectures have. */
#ifdef SYS_rseq
  { SYS_rseq, ALLOW },
#endif
#ifdef SYS_mmap
  { SYS_mmap, ALLOW },
#endif
#ifdef SYS_fstat
  { SYS_fstat, ALLOW },
#endif
#ifdef SYS_newfstatat
  { SYS_newfstatat, ALLOW, 3, AT_EMPTY_PATH, AT_EMPTY_PATH },
#endif
#ifdef SYS_dup2
  { SYS_dup2, ALLOW },
#endif
#ifdef SYS_open
  { SYS_open, GIVE_ZERO, 1, O_ACCMODE, O_RDONLY },
#endif
#ifdef SYS_mmap2
  { SYS_mmap2, ALLOW },
  { SYS__llseek, ALLOW },
  { SYS_fstat64, ALLOW },
  { SYS_fcntl64, ALLOW, 1, G_MAXUINT32, F_GETFD },
#endif
#ifdef SYS_futex_time64
  { SYS_futex_time64, ALLOW },
  { SYS_clock_gettime64, ALLOW },
  { SYS_timer_settime64, ALLOW },
#endif
#ifdef SYS_socketcall
  { SYS_socketcall, ALLOW, 0, ~1U, 16 }, /* sendmsg and recvmsg */
#endif
};

static void
add (GArray *program, guint16 code, guint32 operand, guint8 skip_if_true, guint8 skip_if_false)
{
  g_array_append_vals (program, &(struct sock_filter){ code, skip_if_true, skip_if_false, operand },
                       1);
}

static void
add_rule (GArray *program, const Rule *rule)
{
  const guint32 low_word = offsetof (struct seccomp_data, args) + rule->argument * sizeof (guint64)
                           + (G_BYTE_ORDER == G_BIG_ENDIAN ? sizeof (guint32) : 0);

  add (program, BPF_JMP | BPF_JEQ, rule->number, 0, rule->mask != 0 ? 5 : 1);
  if (rule->mask != 0)
    {
      add (program, BPF_LD | BPF_ABS, low_word, 0, 0);
      add (program, BPF_ALU | BPF_AND, rule->mask, 0, 0);
      add (program, BPF_JMP | BPF_JEQ, rule->value, 0, 1);
    }
  add (program, BPF_RET, rule->action, 0, 0);
  if (rule->mask != 0)
    add (program, BPF_LD | BPF_ABS, offsetof (struct seccomp_data, nr), 0, 0);
}

/* The kernel names a system call convention by its ELF machine, word size and byte order. */
static guint32
get_own_convention (void)
{
  extern const ElfW (Ehdr) own_header __asm__("__ehdr_start");

  return own_header.e_machine | (sizeof (long) == 8 ? __AUDIT_ARCH_64BIT : 0)
         | (G_BYTE_ORDER == G_LITTLE_ENDIAN ? __AUDIT_ARCH_LE : 0);
}

gboolean
capsym_system_call_filter_install (void)
{
  g_autoptr (GArray) program = g_array_new (FALSE, FALSE, sizeof (struct sock_filter));

  add (program, BPF_LD | BPF_ABS, offsetof (struct seccomp_data, arch), 0, 0);
  add (program, BPF_JMP | BPF_JEQ, get_own_convention (), 1, 0);
  add (program, BPF_RET, SECCOMP_RET_KILL_PROCESS, 0, 0);
  add (program, BPF_LD | BPF_ABS, offsetof (struct seccomp_data, nr), 0, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (rules); i++)
    add_rule (program, &rules[i]);

  /* abort() signals the process itself. */
  add_rule (program, &(Rule){ SYS_tgkill, ALLOW, 0, G_MAXUINT32, getpid () });
  add (program, BPF_RET, REFUSE, 0, 0);

  const struct sock_fprog filter = { program->len, (struct sock_filter *)program->data };

  return prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}
