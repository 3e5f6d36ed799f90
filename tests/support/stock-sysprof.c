/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Drives Debian's libsysprof 3.46 as an outside reader and as a peer.
 *
 *   stock-sysprof names CAPTURE       one line per sample, named from __symbols__ alone
 *   stock-sysprof shown CAPTURE       the same, with the names of jitmap frames as in its window
 *   stock-sysprof bundle CAPTURE OUT  run its own symbols source; OUT holds only the blob
 *
 * Build: cc -O2 stock-sysprof.c -o stock-sysprof $(pkg-config --cflags --libs sysprof-4)
 */
#include <stdio.h>
#include <sysprof.h>

static int
print_names (SysprofCaptureReader *reader, gboolean uses_jitmap)
{
  g_autoptr (SysprofSymbolResolver) resolver = sysprof_capture_symbol_resolver_new ();
  g_autoptr (SysprofSymbolResolver) jitmap = sysprof_jitmap_symbol_resolver_new ();
  SysprofCaptureFrameType type;

  sysprof_symbol_resolver_load (resolver, reader);
  sysprof_capture_reader_reset (reader);
  if (uses_jitmap)
    sysprof_symbol_resolver_load (jitmap, reader);
  sysprof_capture_reader_reset (reader);

  while (sysprof_capture_reader_peek_type (reader, &type))
    {
      SysprofAddressContext context = SYSPROF_ADDRESS_CONTEXT_USER;
      const SysprofCaptureSample *sample;
      const char *separator = "";

      if (type != SYSPROF_CAPTURE_FRAME_SAMPLE)
        {
          if (!sysprof_capture_reader_skip (reader))
            return 1;
          continue;
        }
      if (!(sample = sysprof_capture_reader_read_sample (reader)))
        return 1;

      printf ("%d\t", sample->frame.pid);
      for (guint i = 0; i < sample->n_addrs; i++)
        {
          SysprofAddressContext next;
          g_autofree char *name = NULL;
          GQuark tag;

          if (sysprof_address_is_context_switch (sample->addrs[i], &next))
            {
              context = next;
              continue;
            }
          name = sysprof_symbol_resolver_resolve_with_context (
              resolver, sample->frame.time, sample->frame.pid, context, sample->addrs[i], &tag);
          if (name == NULL && uses_jitmap)
            name = sysprof_symbol_resolver_resolve_with_context (
                jitmap, sample->frame.time, sample->frame.pid, context, sample->addrs[i], &tag);
          printf ("%s%s", separator, name ? name : "?");
          separator = ";";
        }
      putchar ('\n');
    }
  return 0;
}

static int
bundle (SysprofCaptureReader *reader, const char *path)
{
  g_autoptr (SysprofSource) source = sysprof_symbols_source_new ();
  SysprofCaptureWriter *writer = sysprof_capture_writer_new (path, 0);

  if (writer == NULL)
    {
      perror (path);
      return 1;
    }
  sysprof_source_set_writer (source, writer);
  sysprof_source_supplement (source, reader);
  return !sysprof_capture_writer_flush (writer);
}

int
main (int argc, char **argv)
{
  gboolean names = argc == 3 && (g_str_equal (argv[1], "names") || g_str_equal (argv[1], "shown"));
  SysprofCaptureReader *reader;

  if (!names && !(argc == 4 && g_str_equal (argv[1], "bundle")))
    {
      fputs ("usage: stock-sysprof names|shown CAPTURE | bundle CAPTURE OUT\n", stderr);
      return 2;
    }
  if (!(reader = sysprof_capture_reader_new (argv[2])))
    {
      perror (argv[2]);
      return 1;
    }
  return names ? print_names (reader, g_str_equal (argv[1], "shown")) : bundle (reader, argv[3]);
}
