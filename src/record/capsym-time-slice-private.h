/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* Asks the scheduler to give the calling thread short turns. From Linux 6.12 on, such a thread gets
 * a busy processor sooner when it wakes. It needs no privilege, and does not add to its share. */
void capsym_ask_for_short_time_slice (void);
