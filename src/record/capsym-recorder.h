/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "record/capsym-source.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_RECORDER (capsym_recorder_get_type ())

/**
 * CapsymRecorder:
 *
 * Runs sources on a command, on running processes or on the whole system, and writes one capture.
 * It is set up on one thread and runs once. While it runs, any thread may stop it and call its
 * getters.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymRecorder, capsym_recorder, CAPSYM, RECORDER, GObject)

/**
 * capsym_recorder_new:
 * @path: (type filename): the capture to write
 * @flags: what to do if it exists
 *
 * The file appears, with mode 0600, only once the recording has started. From then on it is
 * brought up to date several times a second. A program, a file that the command names and a capture
 * that is still being recorded are never replaced, whatever @flags say.
 *
 * Since 0.2, a @path that ends in `.gz` or `.zst` is compressed at the end. With `-` the capture
 * goes to standard output at the end, and the command's own output to standard error.
 *
 * Returns: (transfer full): a recorder with no sources
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymRecorder *capsym_recorder_new (const char *path, CapsymOutputFlags flags);

/**
 * capsym_recorder_add_source:
 * @self: a recorder
 * @source: (transfer none): a source; each step takes them in the order in which they were added
 *
 * Adds a source to the recording.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_recorder_add_source (CapsymRecorder *self, CapsymSource *source);

/**
 * capsym_recorder_set_command:
 * @self: a recorder
 * @spawn: (transfer none): a command to start; the recording ends when it does
 *
 * Sets the command that the recorder starts and records.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_recorder_set_command (CapsymRecorder *self, CapsymSpawn *spawn);

/**
 * capsym_recorder_add_pid:
 * @self: a recorder
 * @pid: a running process
 *
 * Without a command, the recording ends when all such processes have.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_recorder_add_pid (CapsymRecorder *self, gint32 pid);

/**
 * capsym_recorder_set_children:
 * @self: a recorder
 * @with_children: whether the descendants that the added pids already have count as added too
 *
 * Those that they start during the recording are recorded in any case.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_recorder_set_children (CapsymRecorder *self, gboolean with_children);

/**
 * capsym_recorder_set_cgroup:
 * @self: a recorder
 * @path: (type filename) (nullable): a cgroup's folder, or its path as `/proc/PID/cgroup` gives it
 *
 * Records whatever runs in that cgroup or below it, in place of the command and the pids. Without a
 * command, the recording ends when the cgroup is removed. It takes the same permission as the whole
 * system.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_recorder_set_cgroup (CapsymRecorder *self, const char *path);

/**
 * capsym_recorder_set_whole_system:
 * @self: a recorder
 * @whole_system: whether to record every process, even if there is a command or a pid
 *
 * With neither, the whole system is recorded anyway.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_recorder_set_whole_system (CapsymRecorder *self, gboolean whole_system);

/**
 * capsym_recorder_set_keep:
 * @self: a recorder
 * @duration_ns: how much of the latest recording to keep, or 0 for an ordinary recording
 * @max_files: how many of its own files it leaves, the latest; or 0 for all
 *
 * Makes it a flight recorder, which records into memory. capsym_recorder_snapshot() and the end of
 * the run each write a finished capture. For the path `c.syscap` those are `c.1.syscap`,
 * `c.2.syscap` and so on, from above the highest number that is there: no file is ever replaced.
 *
 * Each gets its names from the #CapsymSymbolsSource. Other sources supplement only the last.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_recorder_set_keep (CapsymRecorder *self, gint64 duration_ns, guint max_files);

/**
 * capsym_recorder_set_rotate:
 * @self: a recorder
 * @period_ns: the length of each file, or 0 for an ordinary recording
 * @max_files: how many of its own files it leaves, the latest; or 0 for all
 *
 * As capsym_recorder_set_keep(), which it overrides, but a file is written after each period, and
 * starts where the one before it ended.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_recorder_set_rotate (CapsymRecorder *self, gint64 period_ns, guint max_files);

/**
 * capsym_recorder_snapshot:
 * @self: a recorder
 *
 * Asks a flight recorder for a file now, and does not wait for it: #CapsymRecorder::saved or
 * #CapsymRecorder::warning follows. Requests that come while one waits are served by one file. Any
 * thread may call it.
 *
 * Returns: %FALSE unless it is a flight recorder that is running
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_recorder_snapshot (CapsymRecorder *self);

/**
 * capsym_recorder_run:
 * @self: a recorder
 * @cancellable: (nullable): stops the recording and the supplement step, which leaves a capture
 *   that can be bundled later
 * @error: set on failure
 *
 * Records until the command or the processes end, or capsym_recorder_stop() is called; then lets
 * the sources supplement the capture. A command that is still running is ended.
 *
 * After a failure or a cancellation, a source that has not answered its step is given two more
 * seconds and is then left behind. A second run fails with %G_IO_ERROR_CLOSED.
 *
 * The capture may end up under another path: see capsym_recorder_get_saved_path(). Sampling many
 * threads may raise this process's limit on open files: see #CapsymSamplerSource.
 *
 * Returns: whether the capture is complete
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_recorder_run (CapsymRecorder *self, GCancellable *cancellable, GError **error);

/**
 * capsym_recorder_run_async:
 * @self: a recorder
 * @cancellable: (nullable): as for capsym_recorder_run()
 * @callback: (scope async): called in this thread's default main context
 * @user_data: for @callback
 *
 * Calls capsym_recorder_run() on another thread, where the sources' signals are then emitted.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_recorder_run_async (CapsymRecorder *self, GCancellable *cancellable,
                                GAsyncReadyCallback callback, gpointer user_data);

/**
 * capsym_recorder_run_finish:
 * @self: a recorder
 * @result: what the callback was given
 * @error: set on failure
 *
 * Returns: whether the capture is complete
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_recorder_run_finish (CapsymRecorder *self, GAsyncResult *result, GError **error);

/**
 * capsym_recorder_stop:
 * @self: a recorder
 *
 * Ends the recording. The capture is still supplemented.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
void capsym_recorder_stop (CapsymRecorder *self);

/**
 * capsym_recorder_get_saved_path:
 * @self: a recorder that has run, successfully or not
 *
 * Tells where the capture is. That is the path given to capsym_recorder_new(), unless the file or
 * its folder was deleted, renamed or replaced during the recording. The recorder then saves a copy
 * and returns its absolute path: the original one if that is free, else `NAME.recovered.syscap` in
 * the first that takes it of the original, current, home and temporary folders.
 *
 * For a flight recorder it is the file that was written at the end.
 *
 * Returns: (type filename) (nullable): the path, or %NULL if the run left no capture
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_recorder_get_saved_path (CapsymRecorder *self);

/**
 * capsym_recorder_is_recording:
 * @self: a recorder
 *
 * Returns: whether its sources have been started and not yet stopped
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_recorder_is_recording (CapsymRecorder *self);

/**
 * capsym_recorder_get_duration:
 * @self: a recorder
 *
 * Returns: the nanoseconds recorded so far; not 0 once the file exists
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gint64 capsym_recorder_get_duration (CapsymRecorder *self);

/**
 * capsym_recorder_get_n_samples:
 * @self: a recorder
 *
 * Returns: the samples written so far
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_recorder_get_n_samples (CapsymRecorder *self);

/**
 * capsym_recorder_get_size:
 * @self: a recorder
 *
 * Returns: the bytes written so far or, while a flight recorder runs, those of its samples in
 * memory
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_recorder_get_size (CapsymRecorder *self);

/**
 * capsym_recorder_get_command_status:
 * @self: a recorder that has run
 * @wait_status: (out): the command's status, as `waitpid()` gives it
 *
 * If this process ignores `SIGCHLD` or waits for the command itself, the status can be had only on
 * Linux 6.15 and later. On older kernels @wait_status is then -1, and the result is %FALSE.
 *
 * Returns: whether there was a command, it ended by itself before any stop, and its status is known
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_recorder_get_command_status (CapsymRecorder *self, int *wait_status);

G_END_DECLS
