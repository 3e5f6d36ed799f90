/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the kernel's resolver offers beyond CapsymResolver. */
#pragma once

#include "resolve/capsym-sampled-addresses-private.h"

/* The text of a kallsyms with only the host kernel's functions that @pids sampled. @pids are
 * CapsymPidAddresses. */
GBytes *capsym_kernel_format_sampled_symbols (const GArray *pids);
