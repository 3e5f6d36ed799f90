/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The private interface of the sources that work with a CapsymSession. */
#pragma once

#include "record/capsym-session-private.h"

/* What such a source was given. */
typedef struct
{
  CapsymWriter *writer;   /* or NULL */
  CapsymSession *session; /* or NULL */
} CapsymSessionLink;

#define CAPSYM_TYPE_SESSION_MEMBER (capsym_session_member_get_type ())
G_DECLARE_INTERFACE (CapsymSessionMember, capsym_session_member, CAPSYM, SESSION_MEMBER,
                     CapsymSource)

struct _CapsymSessionMemberInterface
{
  GTypeInterface parent_iface;

  CapsymSessionLink *(*get_link) (CapsymSessionMember *self);
};

/* Comes before capsym_source_set_writer(), and again with NULL after the recording. */
void capsym_session_member_set_session (CapsymSessionMember *self, CapsymSession *session);

/* The session that was given, else the writer's, else NULL. */
CapsymSession *capsym_session_link_find (const CapsymSessionLink *self);

/* The same, but starts a session that lasts as long as the writer if there is none. Needs a
 * writer. */
CapsymSession *capsym_session_link_ensure (const CapsymSessionLink *self);

void capsym_session_link_clear (CapsymSessionLink *self);
