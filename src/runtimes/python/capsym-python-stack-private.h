/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the stacks of a Python process's threads. All that it reads is untrusted. */
#pragma once

#include "runtimes/capsym-interpreter-private.h"
#include "runtimes/python/capsym-python-layout-private.h"

/* @runtime_address is that of `_PyRuntime` in process @pid. */
CapsymInterpreter *capsym_python_interpreter_new (const CapsymPythonLayout *layout, gint32 pid,
                                                  guint64 runtime_address);
