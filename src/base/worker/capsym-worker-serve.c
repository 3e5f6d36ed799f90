/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The worker's side of the conversation. */
#include "base/capsym-huge-pages-private.h"
#include "base/capsym-out-of-memory-private.h"
#include "base/worker/capsym-sandbox-private.h"
#include "base/worker/capsym-task-private.h"

static const CapsymChannel channel = { CAPSYM_WORKER_FD, .accepts_fds = TRUE };

gboolean
capsym_worker_is_asked_for (int argc, char **argv)
{
  return argc == 2 && g_str_equal (argv[0], WORKER_NAME);
}

static void
send_value (CapsymMessageKind kind, GVariant *value)
{
  g_auto (CapsymMessage) message = { g_variant_ref_sink (value) };

  if (!capsym_channel_send (&channel, kind, "", &message))
    _exit (EXIT_FAILURE);
}

static void
receive (CapsymMessageHeader *header, CapsymMessage *message)
{
  if (!capsym_channel_receive (&channel, header, message))
    _exit (errno == ENOMEM ? CAPSYM_WORKER_EXIT_OUT_OF_MEMORY : EXIT_SUCCESS);
}

static void
ask (CapsymTaskContext *context, GVariant *question, CapsymMessage *answer)
{
  CapsymMessageHeader header;

  send_value (CAPSYM_MESSAGE_QUESTION, question);
  receive (&header, answer);
}

/* libdw exits when it gets no memory. */
static void
explain_exit (void)
{
  _exit (errno == ENOMEM ? CAPSYM_WORKER_EXIT_OUT_OF_MEMORY : EXIT_FAILURE);
}

void
capsym_worker_serve (int argc, char **argv, const CapsymTask *const *tasks)
{
  CapsymTaskContext context = { ask };

  /* A library that is still running after an upgrade would start the new release's worker. */
  if (argc != 2 || !g_str_equal (argv[1], PACKAGE_VERSION) || !capsym_sandbox_enter ())
    _exit (CAPSYM_WORKER_EXIT_UNUSABLE);
  capsym_exit_when_out_of_memory ("", "", CAPSYM_WORKER_EXIT_OUT_OF_MEMORY);
  capsym_keep_freed_pages ();
  atexit (explain_exit);
  send_value (CAPSYM_MESSAGE_READY, g_variant_new_tuple (NULL, 0));
  for (;;)
    {
      g_auto (CapsymMessage) request = { 0 };
      const CapsymTask *const *task = tasks;
      CapsymMessageHeader header;

      receive (&header, &request);
      while (*task != NULL && !g_str_equal ((*task)->name, header.name))
        task++;
      if (*task == NULL)
        _exit (CAPSYM_WORKER_EXIT_UNUSABLE);
      send_value (CAPSYM_MESSAGE_REPLY, (*task)->run (&context, &request));
    }
}
