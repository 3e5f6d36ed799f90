/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Records a command with a source of its own beside capsym's. The source puts a mark on Sysprof's
 * timeline ten times a second, with the load average.
 *
 *   cc custom-source.c -o custom-source $(pkg-config --cflags --libs capsym-1)
 *   ./custom-source out.syscap COMMAND…
 */
#include <capsym.h>
#include <locale.h>
#include <stdlib.h>

G_DECLARE_FINAL_TYPE (LoadSource, load_source, LOAD, SOURCE, GObject)

struct _LoadSource
{
  GObject parent_instance;

  CapsymWriter *writer;
  GSource *timer;
};

static gboolean
add_mark (gpointer data)
{
  const LoadSource *self = data;
  double load;

  if (getloadavg (&load, 1) == 1)
    {
      g_autofree char *text = g_strdup_printf ("%.2f", load);
      capsym_writer_add_mark (self->writer, g_get_monotonic_time () * 1000, -1, 0, "System", "Load",
                              text);
    }
  return G_SOURCE_CONTINUE;
}

static void
set_writer (CapsymSource *source, CapsymWriter *writer)
{
  g_set_object (&LOAD_SOURCE (source)->writer, writer);
}

static void
start (CapsymSource *source)
{
  LoadSource *self = LOAD_SOURCE (source);

  add_mark (self);
  self->timer = g_timeout_source_new (100);
  g_source_set_callback (self->timer, add_mark, self, NULL);
  g_source_attach (self->timer, g_main_context_get_thread_default ());
}

static void
stop (CapsymSource *source)
{
  LoadSource *self = LOAD_SOURCE (source);

  /* A recording that fails early stops its sources without having started them. */
  if (self->timer != NULL)
    g_source_destroy (self->timer);
  g_clear_pointer (&self->timer, g_source_unref);
  g_clear_object (&self->writer);
  capsym_source_emit_finished (source);
}

static void
load_source_iface_init (CapsymSourceInterface *iface)
{
  iface->set_writer = set_writer;
  iface->start = start;
  iface->stop = stop;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (LoadSource, load_source, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE, load_source_iface_init))

static void
load_source_class_init (LoadSourceClass *klass)
{
}

static void
load_source_init (LoadSource *self)
{
}

int
main (int argc, char **argv)
{
  setlocale (LC_ALL, "");
  if (argc < 3)
    {
      g_printerr ("Usage: custom-source CAPTURE COMMAND…\n");
      return 2;
    }

  g_autoptr (CapsymRecorder) recorder = capsym_recorder_new (argv[1], CAPSYM_OUTPUT_NONE);
  g_autoptr (CapsymSpawn) command = capsym_spawn_new ((const char *const *)argv + 2);
  g_autoptr (CapsymSamplerSource) sampler = capsym_sampler_source_new ();
  g_autoptr (LoadSource) load = g_object_new (load_source_get_type (), NULL);
  g_autoptr (CapsymSymbolsSource) symbols = capsym_symbols_source_new ();
  g_autoptr (GError) error = NULL;

  capsym_recorder_set_command (recorder, command);
  capsym_recorder_add_source (recorder, CAPSYM_SOURCE (sampler));
  capsym_recorder_add_source (recorder, CAPSYM_SOURCE (load));
  capsym_recorder_add_source (recorder, CAPSYM_SOURCE (symbols));
  if (!capsym_recorder_run (recorder, NULL, &error))
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }

  g_autofree char *summary = capsym_symbols_source_dup_summary (symbols);
  g_print ("%s\n", summary);
  return 0;
}
