/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every bound on input and on resources. docs/limits.md gives them to users. */
#pragma once

#include <glib.h>

#define CAPSYM_MIB (G_GUINT64_CONSTANT (1) << 20)

/* An embedded file, a text input or a compressed section, once unpacked. */
#define CAPSYM_MAX_UNPACKED_SIZE (1024 * CAPSYM_MIB)

/* A capture that is compressed or comes through a pipe, once unpacked; and how many times its
 * compressed size that may be, past an allowance. */
#define CAPSYM_MAX_UNPACKED_CAPTURE_SIZE (16384 * CAPSYM_MIB)
#define CAPSYM_MAX_CAPTURE_RATIO 2000U
#define CAPSYM_CAPTURE_RATIO_ALLOWANCE (64 * CAPSYM_MIB)

/* A function's name, in bytes. A longer one is cut and ends in an ellipsis. */
#define CAPSYM_MAX_NAME_LENGTH 16384

/* `__symbols__` has 32-bit offsets, and must be no larger than what is read back. */
#define CAPSYM_MAX_TABLE_SIZE CAPSYM_MAX_UNPACKED_SIZE

/* Functions at one address: the inlined calls, and the one that contains them. */
#define CAPSYM_MAX_INLINE_DEPTH 256

/* A symbol's length, past which it is left mangled; the processor time that one may take to
 * demangle; and how many of a module's may run out of time before no more like them are tried. */
#define CAPSYM_MAX_MANGLED_LENGTH 65536
#define CAPSYM_MAX_DEMANGLE_MS 100
#define CAPSYM_MAX_DEMANGLE_TIMEOUTS 4

/* An ELF file's sections, or its segments; and the notes that are searched for its build id. */
#define CAPSYM_MAX_ELF_HEADERS (1U << 18)
#define CAPSYM_MAX_ELF_NOTES_SIZE (256 * CAPSYM_MIB)

/* A compressed section of more than 1 MiB may be this many times its stored size. */
#define CAPSYM_MAX_SECTION_RATIO 256

/* The DWARF that is read from one file, one unit's line table, and the nesting of its entries. */
#define CAPSYM_MAX_DWARF_SIZE (8192 * CAPSYM_MIB)
#define CAPSYM_MAX_LINE_TABLE_SIZE (64 * CAPSYM_MIB)
#define CAPSYM_MAX_DWARF_DEPTH 512

/* A section of the C library's debug file that is unpacked while recording. */
#define CAPSYM_MAX_UNPACKED_AHEAD (16 * CAPSYM_MIB)

/* Files and folders that are looked at under the `--debug-dir` folders. */
#define CAPSYM_MAX_DEBUG_DIR_ENTRIES 1000000

/* Bytes of an archive that are searched for the starts of its ELF files. */
#define CAPSYM_MAX_ARCHIVE_SEARCH (1024 * CAPSYM_MIB)

/* One download from debuginfod: without a new byte, and in all. */
#define CAPSYM_MAX_DOWNLOAD_STALL_SECONDS 30
#define CAPSYM_MAX_DOWNLOAD_SECONDS 600

/* Copies of mapped files during one recording; never more than half of the free space. */
#define CAPSYM_MAX_FILE_COPY_BYTES (2048 * CAPSYM_MIB)

/* The stack copied with a sample, as the kernel bounds it. */
#define CAPSYM_MAX_STACK_SIZE 65528

/* Events in one recording: each costs a descriptor for every thread on every processor. */
#define CAPSYM_MAX_SAMPLED_EVENTS 64U

/* Pages in each processor's ring of samples. */
#define CAPSYM_MAX_RING_PAGES (1U << 18)

/* The events of one capture or perf.data file. */
#define CAPSYM_MAX_EVENTS 65536

/* How many times their size the zstd records of a perf.data file may unpack to, past an allowance.
 */
#define CAPSYM_MAX_PERF_RATIO 2000U
#define CAPSYM_PERF_RATIO_ALLOWANCE (64 * CAPSYM_MIB)

/* Records that wait to be decoded. Past this, samples lose their stack copies and keep the kernel's
 * chain; past twice this, they are lost. */
#define CAPSYM_MAX_BACKLOG_BYTES (128 * CAPSYM_MIB)

/* What an unwinder remembers before it starts afresh: the rules of addresses, and open files. */
#define CAPSYM_MAX_UNWIND_RULES (1U << 20)
#define CAPSYM_MAX_UNWIND_FILES 512

/* The earlier stacks that cut ones are joined to: stack frames of about 80 bytes, and threads. */
#define CAPSYM_MAX_HISTORY_FRAMES (1U << 18)
#define CAPSYM_MAX_HISTORY_THREADS (1U << 14)

/* The call frame instructions of one function, in bytes; and the rows that they may remember. */
#define CAPSYM_MAX_FRAME_PROGRAM_SIZE (CAPSYM_MIB / 4)
#define CAPSYM_MAX_REMEMBERED_ROWS 16

/* Operations carried out for one DWARF expression, which may loop. */
#define CAPSYM_MAX_EXPRESSION_STEPS 256

/* Threads of a command that write marks at the same time, each to a ring of its own. */
#define CAPSYM_MAX_COLLECTOR_RINGS 1024

/* Forks without an exec that a process inherits code through. For files' code, only ancestors that
 * mapped something themselves count. */
#define CAPSYM_MAX_GENERATIONS 1024

/* The lines of all of a capture's different mount tables, and the bytes of one line. */
#define CAPSYM_MAX_MOUNTS 1000000
#define CAPSYM_MAX_MOUNT_LENGTH (CAPSYM_MIB / 4)

/* Symbolic links followed for one path. */
#define CAPSYM_MAX_SYMLINKS 40

/* Threads that resolve symbols, and so worker processes. */
#define CAPSYM_MAX_JOBS 64

/* A worker process's processor time for one module: at least, more by the size of the files, and at
 * most. We wait this many times as long for one that gets no processor, or is blocked. */
#define CAPSYM_MIN_WORKER_SECONDS 10
#define CAPSYM_WORKER_BYTES_PER_SECOND CAPSYM_MIB
#define CAPSYM_MAX_WORKER_SECONDS 600
#define CAPSYM_WORKER_WAIT_RATIO 20

/* A worker process may have half of the machine's memory, within these bounds. */
#define CAPSYM_MIN_WORKER_MEMORY (1024 * CAPSYM_MIB)
#define CAPSYM_MAX_WORKER_MEMORY (16384 * CAPSYM_MIB)

/* A request to it, or its reply. */
#define CAPSYM_MAX_WORKER_MESSAGE_SIZE (2048 * CAPSYM_MIB)

/* The budget of `--embed`: functions, their bytes of code, and their source text. */
#define CAPSYM_MAX_EMBEDDED_FUNCTIONS 4096
#define CAPSYM_MAX_EMBEDDED_CODE (2 * CAPSYM_MIB)
#define CAPSYM_MAX_EMBEDDED_SOURCE (16 * CAPSYM_MIB)

/* One function's embedded source or code; a source file; and the files whose checksums are read. */
#define CAPSYM_MAX_EXCERPT_SIZE (4 * CAPSYM_MIB)
#define CAPSYM_MAX_SOURCE_FILE_SIZE (32 * CAPSYM_MIB)
#define CAPSYM_MAX_SOURCE_LINES 1000000
#define CAPSYM_MAX_SOURCE_CHECKSUMS 100000

/* The `.dwo` files of one program that a recording holds. */
#define CAPSYM_MAX_HELD_SPLIT_FILES 1024
