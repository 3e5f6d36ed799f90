/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-capture.h"
#include "capture/capsym-writer.h"
#include "record/capsym-spawn.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_SOURCE (capsym_source_get_type ())

/**
 * CapsymSource:
 *
 * Something that adds frames to a recording.
 *
 * A #CapsymRecorder takes all its sources through each step before the next, on the thread that
 * runs it: set-writer, modify-spawn, add-pid, prepare, start, stop and supplement. Between prepare
 * and stop it iterates that thread's default main context, so a source may attach timers to it. A
 * source serves one recording.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_INTERFACE (CapsymSource, capsym_source, CAPSYM, SOURCE, GObject)

/**
 * CapsymSourceInterface:
 * @parent_iface: the parent
 * @set_writer: see capsym_source_set_writer()
 * @modify_spawn: see capsym_source_modify_spawn()
 * @add_pid: see capsym_source_add_pid()
 * @prepare: see capsym_source_prepare()
 * @start: see capsym_source_start()
 * @map_added: see capsym_source_map_added()
 * @stop: see capsym_source_stop()
 * @supplement: see capsym_source_supplement()
 *
 * Each step is optional. A source without @prepare is ready at once, and one without @stop is
 * finished at once.
 *
 * Since: 0.1
 */
struct _CapsymSourceInterface
{
  GTypeInterface parent_iface;

  void (*set_writer) (CapsymSource *self, CapsymWriter *writer);
  void (*modify_spawn) (CapsymSource *self, CapsymSpawn *spawn);
  void (*add_pid) (CapsymSource *self, gint32 pid);
  void (*prepare) (CapsymSource *self);
  void (*start) (CapsymSource *self);
  void (*map_added) (CapsymSource *self, const CapsymMap *map);
  void (*stop) (CapsymSource *self);
  gboolean (*supplement) (CapsymSource *self, CapsymCapture *capture, GCancellable *cancellable,
                          GError **error);
};

/**
 * capsym_source_set_writer: (virtual set_writer)
 * @self: a source
 * @writer: where its frames go
 *
 * Gives the source the writer of the capture.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_set_writer (CapsymSource *self, CapsymWriter *writer);

/**
 * capsym_source_modify_spawn: (virtual modify_spawn)
 * @self: a source
 * @spawn: the command, not yet started
 *
 * Lets the source give the command variables and descriptors.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_modify_spawn (CapsymSource *self, CapsymSpawn *spawn);

/**
 * capsym_source_add_pid: (virtual add_pid)
 * @self: a source
 * @pid: a process to record
 *
 * A source that is given no pid records the whole system.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_add_pid (CapsymSource *self, gint32 pid);

/**
 * capsym_source_prepare: (virtual prepare)
 * @self: a source
 *
 * The source acquires what it needs, and then or later signals #CapsymSource::ready or
 * #CapsymSource::failed.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_prepare (CapsymSource *self);

/**
 * capsym_source_start: (virtual start)
 * @self: a source that is ready
 *
 * Tells the source to start recording.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_start (CapsymSource *self);

/**
 * capsym_source_map_added: (virtual map_added)
 * @self: a source
 * @map: executable memory of a recorded process
 *
 * Tells of a mapping as soon as it is known, on any thread, one at a time. The source must return
 * quickly, or samples are lost.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_map_added (CapsymSource *self, const CapsymMap *map);

/**
 * capsym_source_stop: (virtual stop)
 * @self: a source that was prepared, whether or not it was started
 *
 * The source writes its last frames, and then or later signals #CapsymSource::finished or
 * #CapsymSource::failed.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_stop (CapsymSource *self);

/**
 * capsym_source_supplement: (virtual supplement)
 * @self: a source that has a writer
 * @capture: all that was recorded
 * @cancellable: (nullable): stops the work
 * @error: set on failure
 *
 * Lets the source add frames that follow from the finished recording. It may take long.
 *
 * Returns: whether it succeeded
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_source_supplement (CapsymSource *self, CapsymCapture *capture,
                                   GCancellable *cancellable, GError **error);

/**
 * capsym_source_emit_ready:
 * @self: a source
 *
 * Emits #CapsymSource::ready. Like the other signals, it may be emitted on any thread.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_emit_ready (CapsymSource *self);

/**
 * capsym_source_emit_finished:
 * @self: a source
 *
 * Emits #CapsymSource::finished.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_emit_finished (CapsymSource *self);

/**
 * capsym_source_emit_failed:
 * @self: a source
 * @error: what went wrong, and what to do about it
 *
 * Emits #CapsymSource::failed, which ends the recording.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_emit_failed (CapsymSource *self, const GError *error);

/**
 * capsym_source_emit_warning:
 * @self: a source
 * @message: one line for the user
 *
 * Emits #CapsymSource::warning.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_source_emit_warning (CapsymSource *self, const char *message);

G_END_DECLS
