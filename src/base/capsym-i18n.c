/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-private.h"

/* The library's messages are translated whichever program loads it, and are always UTF-8. */
__attribute__ ((constructor)) static void
bind_text_domain (void)
{
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
}
