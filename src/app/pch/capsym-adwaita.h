/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Precompiled, since reading it is most of the work of compiling a file. */
#include <adwaita.h>
