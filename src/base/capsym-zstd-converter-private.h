/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* libzstd as a GConverter, which GIO has for gzip only. */
#pragma once

#include "base/capsym-private.h"

#if HAVE_ZSTD
GConverter *capsym_zstd_compressor_new (void);
GConverter *capsym_zstd_decompressor_new (void);
#endif
