/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The jitdump format, for its reader and for the JVM's agent, which has no GLib. All numbers are in
 * the writer's byte order, and nothing is aligned.
 *
 *   header     u32 magic, version, size, machine, padding, pid; u64 time, flags
 *   record     u32 type, size; u64 time; then one of these
 *   load       u32 pid, tid; u64 vma, address, size, index; the name and a NUL; the code
 *   move       u32 pid, tid; u64 vma, old address, address, size, index
 *   lines      u64 address, count; each: u64 address; u32 line, column; the file and a NUL
 *   unwinding  u64 size, size of .eh_frame_hdr, mapped size; .eh_frame; .eh_frame_hdr
 *   inlines    u64 address; u32 number of methods; each: its name, a NUL, its file, a NUL;
 *              then ranges to the end, in order: u32 start, end, depth; for each method there,
 *              innermost first: u32 method, line
 *
 * The last three describe the next load. `inlines` is capsym's own, and other readers skip it. */
#pragma once

#define CAPSYM_JITDUMP_MAGIC 0x4A695444U
#define CAPSYM_JITDUMP_HEADER_SIZE 40
#define CAPSYM_JITDUMP_RECORD_HEADER_SIZE 16
#define CAPSYM_JITDUMP_LOAD_FIELDS_SIZE 40

/* A flag: the times are the processor's cycle counts. */
#define CAPSYM_JITDUMP_ARCH_TIMESTAMP 1U

/* In a `lines` record, this stands for the file of the entry before. */
#define CAPSYM_JITDUMP_SAME_FILE "\xff"

enum
{
  CAPSYM_JITDUMP_LOAD = 0,
  CAPSYM_JITDUMP_MOVE = 1,
  CAPSYM_JITDUMP_LINES = 2,
  CAPSYM_JITDUMP_UNWINDING = 4,
  CAPSYM_JITDUMP_INLINES = 0x43530001,
};
