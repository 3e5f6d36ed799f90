/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The processes of a trimmed capture, each with only the names and maps that its samples use. A
 * child gets what it inherited as its own, so that its parent need not be there. */
#pragma once

#include "capture/capsym-writer-private.h"
#include "edit/capsym-sample-trimmer-private.h"

typedef struct _CapsymKeptProcesses CapsymKeptProcesses;

/* Borrows @table. */
CapsymKeptProcesses *capsym_kept_processes_new (const CapsymProcessTable *table);
void capsym_kept_processes_free (CapsymKeptProcesses *self);

void capsym_kept_processes_add_sample (CapsymKeptProcesses *self, const CapsymKeptSample *sample);

/* For a process whose sample at @time was added, and had an address in @map. */
void capsym_kept_processes_add_map (CapsymKeptProcesses *self, const CapsymProcess *process,
                                    const CapsymMap *map, gint64 time);

gboolean capsym_kept_processes_contain (const CapsymKeptProcesses *self, gint32 pid, gint64 time);

/* Whether one of them has the command line @command, which may be NULL. */
gboolean capsym_kept_processes_have_command (const CapsymKeptProcesses *self, const char *command);

/* Whether one of them had the file @path mapped, sampled or not. */
gboolean capsym_kept_processes_have_mapped (const CapsymKeptProcesses *self, const char *path);
guint capsym_kept_processes_count_pids (const CapsymKeptProcesses *self);

void capsym_kept_processes_write (const CapsymKeptProcesses *self, CapsymWriter *writer,
                                  gboolean keeps_arguments);
