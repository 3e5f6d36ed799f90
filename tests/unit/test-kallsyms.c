/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The quick way of reading the kernel's own lines against the way that takes any. */
#include "base/capsym-io-private.h"
#include "symbols/capsym-kallsyms-private.h"

#define N_LINES 20000
#define TEXT G_GUINT64_CONSTANT (0xffffffff81000000)

static void
test_hex_takes_only_digits (void)
{
  for (guint position = 0; position < 8; position++)
    for (guint byte = 0; byte < 256; byte++)
      {
        char digits[] = "09af3c7e";
        guint32 value;

        digits[position] = (char)byte;
        g_assert_cmpint (capsym_text_read_hex32 (digits, &value), ==,
                         g_ascii_isxdigit (byte) && !g_ascii_isupper (byte));
        if (capsym_text_read_hex32 (digits, &value))
          g_assert_cmpuint (value, ==, g_ascii_strtoull (digits, NULL, 16));
      }
}

/* Many times the size of a block that is read at once, so that lines lie across their ends. */
static void
check_spelling (const char *start, gboolean is_upper, const char *space, const char *line_end)
{
  g_autoptr (GString) text = g_string_new (start);
  capsym_autofd int fd = capsym_open_temporary (NULL);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);

  for (guint64 i = 0; i < N_LINES; i++)
    {
      g_string_append_printf (
          text, is_upper ? "%016" G_GINT64_MODIFIER "X" : "%016" G_GINT64_MODIFIER "x",
          TEXT + 16 * i);
      g_string_append_printf (text, "%st%sf%u%s%s", space, space, (guint)i,
                              i % 7 == 0 ? "\t[m]" : "", i + 1 < N_LINES ? line_end : "");
    }
  g_assert_true (capsym_write_at (fd, text->str, text->len, 0));

  g_autoptr (CapsymKallsyms) kallsyms = capsym_kallsyms_new_from_path (path, NULL);

  g_assert_null (kallsyms->odd_line);
  g_assert_cmpuint (kallsyms->n_lines, ==, N_LINES);
  for (guint64 i = 0; i < N_LINES; i++)
    {
      const CapsymKernelSymbol symbol
          = capsym_kallsyms_find_function (kallsyms, TEXT + 16 * i + 15);
      g_autofree char *name = g_strdup_printf ("f%u", (guint)i);

      g_assert_cmpstr (symbol.name, ==, name);
      g_assert_cmpstr (symbol.module, ==, i % 7 == 0 ? "m" : NULL);
      g_assert_cmpuint (symbol.start, ==, TEXT + 16 * i);
    }
}

static void
test_spellings_agree (void)
{
  check_spelling ("", FALSE, " ", "\n");
  check_spelling ("\xef\xbb\xbf", FALSE, " ", "\r\n");
  check_spelling ("\n", TRUE, " ", "\n\n");
  check_spelling ("", FALSE, " \t", " \n");
  check_spelling ("\xef\xbb\xbf", FALSE, " ", "\r");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/kallsyms/hex-takes-only-digits", test_hex_takes_only_digits);
  g_test_add_func ("/kallsyms/spellings-agree", test_spellings_agree);
  return g_test_run ();
}
