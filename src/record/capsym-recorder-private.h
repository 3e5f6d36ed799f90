/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "record/capsym-recorder.h"

/* The command's pid while it is being recorded and no stop was asked for; else 0. Any thread may
 * call it. */
gint32 capsym_recorder_get_command_pid (CapsymRecorder *self);
