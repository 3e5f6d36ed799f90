/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What capsym and a worker process send each other over their socket: a value and descriptors. The
 * two take turns, so the socket never holds more than one message. */
#pragma once

#include "base/capsym-private.h"

#define CAPSYM_MAX_MESSAGE_FDS 4

/* The socket, in the worker. */
#define CAPSYM_WORKER_FD 3

typedef enum
{
  CAPSYM_MESSAGE_READY,    /* the worker's first, once it is confined */
  CAPSYM_MESSAGE_REQUEST,  /* to the worker */
  CAPSYM_MESSAGE_QUESTION, /* from a task that needs something */
  CAPSYM_MESSAGE_ANSWER,
  CAPSYM_MESSAGE_REPLY, /* a task's result */
} CapsymMessageKind;

/* It owns its value and its descriptors. */
typedef struct
{
  GVariant *value;
  guint n_fds;
  int fds[CAPSYM_MAX_MESSAGE_FDS];
  int errno_value; /* why a descriptor is missing, or 0 */
} CapsymMessage;

void capsym_message_clear (CapsymMessage *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymMessage, capsym_message_clear)

/* Takes @fd, and returns the handle that stands for it in the value. A negative @fd gives -1, and
 * keeps errno. */
gint32 capsym_message_add_fd (CapsymMessage *self, int fd);

/* The caller owns the descriptor. -1 if there is no such handle. */
int capsym_message_steal_fd (CapsymMessage *self, gint32 handle);

typedef struct
{
  int fd;
  gboolean accepts_fds;

  /* Called whenever the socket's timeout passes, and in the course of a long message. Returns
   * whether to go on. May be NULL. */
  gboolean (*keeps_waiting) (gpointer user_data);
  gpointer user_data;
} CapsymChannel;

/* @name is at most 31 bytes, and says what a request is for. */
gboolean capsym_channel_send (const CapsymChannel *self, CapsymMessageKind kind, const char *name,
                              const CapsymMessage *message);

typedef struct
{
  guint32 kind;
  guint32 size;
  char name[32];
} CapsymMessageHeader;

/* The value is not trusted, and may be of any type. */
gboolean capsym_channel_receive (const CapsymChannel *self, CapsymMessageHeader *header,
                                 CapsymMessage *message);
