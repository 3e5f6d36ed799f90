/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The text formats of /proc. Each function takes NULL as a text that could not be read. */
#pragma once

#include "base/capsym-private.h"
#include "capture/capsym-map.h"

/* A line of /proc/PID/maps. */
typedef struct
{
  CapsymMap map;
  guint64 device;
  gboolean is_executable;
} CapsymProcMap;

/* Returns an array of CapsymProcMap. Changes @text, which their paths point into. */
GArray *capsym_proc_parse_maps (char *text, gint32 pid, gint64 time);

/* A line of a table such as /proc/stat: a name and the numbers after it. */
typedef struct
{
  char name[32];
  gint64 numbers[10];
} CapsymProcRow;

/* Returns an array of CapsymProcRow, and changes @text. A row's name is word @name_column, without
 * any colon. */
GArray *capsym_proc_parse_table (char *text, guint name_column);

/* What follows the last @label, or "". A process's own name comes first, and may look like one. */
const char *capsym_proc_find_field (const char *text, const char *label);

/* Number @index, or the last if there are fewer, of those that follow @label on its line; or 0. */
guint64 capsym_proc_find_number (const char *text, const char *label, guint index);

/* Where a blocked thread entered the kernel. A kernel thread and a zombie have neither address. */
typedef struct
{
  gint64 number; /* of the system call, or -1 as for a page fault */
  guint64 sp;
  guint64 pc;
} CapsymProcSyscall;

/* Reads /proc/PID/syscall. FALSE if the thread is not blocked. */
gboolean capsym_proc_parse_syscall (const char *text, CapsymProcSyscall *syscall);

/* Returns the functions in /proc/PID/stack, leaf first. Changes @text, which they point into. */
GPtrArray *capsym_proc_parse_kernel_stack (char *text);
