/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-clause-private.h"

#include <locale.h>

#define OPENING "“"
#define CLOSING "”"

const char *
capsym_clause_for_errno (int errno_value)
{
  locale_t english = newlocale (LC_ALL_MASK, "C", NULL);
  const char *text = g_intern_string (strerror_l (errno_value, english));

  freelocale (english);
  return text;
}

/* The text is from a capture, so it is never used as a format. */
static char *
dup_translated_part (const char *part)
{
  const char *opening = strstr (part, OPENING), *closing = g_strrstr (part, CLOSING);
  const char *whole = *part != '\0' ? _ (part) : part;

  if (whole != part || *part == '\0')
    return g_strdup (whole);
  if (opening == NULL || closing < opening)
    return g_strdup (g_dgettext ("libc", part));

  g_autofree char *name
      = g_strndup (opening + strlen (OPENING), closing - opening - strlen (OPENING));
  g_autofree char *message
      = g_strdup_printf ("%.*s" OPENING "%%s%s", (int)(opening - part), part, closing);
  GString *text = g_string_new (_ (message));

  g_string_replace (text, "%s", name, 1);
  return g_string_free (text, FALSE);
}

char *
capsym_clause_dup_translated (const char *clause)
{
  g_auto (GStrv) parts = g_strsplit (clause, ": ", 4);

  for (char **part = parts; *part != NULL; part++)
    {
      g_autofree char *english = *part;
      *part = dup_translated_part (english);
    }
  return g_strjoinv (": ", parts);
}
