#pragma once

#include "capsym-version.h"
#include "capture/capsym-map.h"
#include <gio/gio.h>

G_BEGIN_DECLS

#define CAPSYM_TYPE_WRITER (capsym_writer_get_type ())

/**
 * CapsymWriter:
 *
 * Adds frames to a capture, from any thread.
 *
 * Frames are buffered. After a write has failed, further frames are dropped and every
 * capsym_writer_flush() reports that first failure. Times are nanoseconds of `CLOCK_MONOTONIC`.
 * Text too long for its frame is cut.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymWriter, capsym_writer, CAPSYM, WRITER, GObject)

/**
 * capsym_writer_new_for_fd:
 * @fd: an empty regular file, open for reading and writing, which is duplicated
 * @name: (type filename): what messages call the file
 * @error: set if the header cannot be written
 *
 * Starts a capture that begins now.
 *
 * Returns: (transfer full): the writer, or %NULL on error
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymWriter *capsym_writer_new_for_fd (int fd, const char *name, GError **error);

/**
 * capsym_writer_flush:
 * @self: a writer
 * @error: set to the first failure of any write so far
 *
 * Writes out the buffered frames, and marks the capture as ending no earlier than its last frame.
 *
 * Returns: whether every frame so far is in the file
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_writer_flush (CapsymWriter *self, GError **error);

/**
 * capsym_writer_add_sample:
 * @self: a writer
 * @time: when it was taken
 * @cpu: the processor, or -1
 * @pid: the process
 * @tid: the thread
 * @addresses: (array length=n_addresses): the stack, leaf first, with the kernel's context markers
 * @n_addresses: the length of @addresses; outer frames that do not fit a frame are left out
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_sample (CapsymWriter *self, gint64 time, gint32 cpu, gint32 pid, gint32 tid,
                               const guint64 *addresses, guint n_addresses);

/**
 * capsym_writer_add_map:
 * @self: a writer
 * @map: a new executable mapping
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_map (CapsymWriter *self, const CapsymMap *map);

/**
 * capsym_writer_add_process:
 * @self: a writer
 * @time: from when the process has this name
 * @pid: the process
 * @command_line: (type filename): its command line or name
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_process (CapsymWriter *self, gint64 time, gint32 pid,
                                const char *command_line);

/**
 * capsym_writer_add_fork:
 * @self: a writer
 * @time: when it forked
 * @pid: the parent
 * @child_pid: the new process
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_fork (CapsymWriter *self, gint64 time, gint32 pid, gint32 child_pid);

/**
 * capsym_writer_add_exit:
 * @self: a writer
 * @time: when it ended
 * @pid: the process
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_exit (CapsymWriter *self, gint64 time, gint32 pid);

/**
 * capsym_writer_add_mark:
 * @self: a writer
 * @time: when it began
 * @pid: the process, or -1
 * @duration_ns: how long it took
 * @group: up to 23 bytes
 * @name: up to 39 bytes
 * @message: any text
 *
 * Adds a span of time for Sysprof's timeline.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_mark (CapsymWriter *self, gint64 time, gint32 pid, gint64 duration_ns,
                             const char *group, const char *name, const char *message);

/**
 * capsym_writer_add_metadata:
 * @self: a writer
 * @time: its time
 * @pid: the process, or -1
 * @id: up to 39 bytes; ids that start with `capsym.` are the library's
 * @text: any text
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_metadata (CapsymWriter *self, gint64 time, gint32 pid, const char *id,
                                 const char *text);

/**
 * capsym_writer_add_file:
 * @self: a writer
 * @time: its time
 * @path: (type filename): its name in the capture, up to 255 bytes
 * @contents: what to embed
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_file (CapsymWriter *self, gint64 time, const char *path, GBytes *contents);

G_END_DECLS
