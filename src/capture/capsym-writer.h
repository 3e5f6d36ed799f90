/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-event.h"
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
 * Adds a sample of the capture's first event, with that event's usual weight.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_sample (CapsymWriter *self, gint64 time, gint32 cpu, gint32 pid, gint32 tid,
                               const guint64 *addresses, guint n_addresses);

/**
 * capsym_writer_add_event:
 * @self: a writer
 * @name: what is sampled, such as `requests`
 * @unit: the unit of its weights
 * @frequency: the samples a second that are aimed at, or 0
 * @period: the weight of each sample, or 0 if it varies
 *
 * Describes an event. The first one that is added is the capture's first event, which reports show
 * by default and which is the only one that stock Sysprof shows. Past 65,536 events, the samples
 * of further ones are dropped.
 *
 * Returns: its id, for capsym_writer_add_event_sample()
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint capsym_writer_add_event (CapsymWriter *self, const char *name, CapsymUnit unit,
                               guint64 frequency, guint64 period);

/**
 * capsym_writer_add_event_sample:
 * @self: a writer
 * @event_id: what capsym_writer_add_event() returned
 * @weight: how much of the event the sample stands for, below 2^56
 * @time: when it was taken
 * @cpu: the processor, or -1
 * @pid: the process
 * @tid: the thread
 * @addresses: (array length=n_addresses): as for capsym_writer_add_sample()
 * @n_addresses: the length of @addresses
 *
 * Writes a sample of an event, with its weight.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_writer_add_event_sample (CapsymWriter *self, guint event_id, guint64 weight,
                                     gint64 time, gint32 cpu, gint32 pid, gint32 tid,
                                     const guint64 *addresses, guint n_addresses);

/**
 * capsym_writer_add_lasting_sample:
 * @self: a writer
 * @event_id: what capsym_writer_add_event() returned
 * @weight: how much of the event the sample stands for, below 2^56
 * @time: when it began
 * @duration_ns: how long it lasted, below 2^56
 * @cpu: the processor, or -1
 * @pid: the process
 * @tid: the thread
 * @addresses: (array length=n_addresses): as for capsym_writer_add_sample()
 * @n_addresses: the length of @addresses
 *
 * Like capsym_writer_add_event_sample(), for something that takes time, such as a wait. A filter's
 * time range takes the share of its weight that lies inside.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_writer_add_lasting_sample (CapsymWriter *self, guint event_id, guint64 weight,
                                       gint64 time, guint64 duration_ns, gint32 cpu, gint32 pid,
                                       gint32 tid, const guint64 *addresses, guint n_addresses);

/**
 * capsym_writer_add_jitmap:
 * @self: a writer
 * @time: its time
 * @name: the name of a function that has no address, such as an interpreter's
 *
 * Each call gives a new address, so keep it for as long as the name is in use.
 *
 * Returns: an address that stands for @name in the stacks of any process
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_writer_add_jitmap (CapsymWriter *self, gint64 time, const char *name);

/**
 * capsym_writer_add_map:
 * @self: a writer
 * @map: a new executable mapping
 *
 * Writes that a process mapped code.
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
 * Writes the command line or the name of a process.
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
 * Writes that a process forked.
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
 * Writes that a process ended.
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
 * Writes a metadata frame: a text under an id.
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
 * Embeds a file in the capture.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_writer_add_file (CapsymWriter *self, gint64 time, const char *path, GBytes *contents);

G_END_DECLS
