/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-session-member-private.h"

G_DEFINE_INTERFACE (CapsymSessionMember, capsym_session_member, CAPSYM_TYPE_SOURCE)

static void
capsym_session_member_default_init (CapsymSessionMemberInterface *iface)
{
}

void
capsym_session_member_set_session (CapsymSessionMember *self, CapsymSession *session)
{
  CapsymSessionLink *link = CAPSYM_SESSION_MEMBER_GET_IFACE (self)->get_link (self);
  g_set_object (&link->session, session);
}

CapsymSession *
capsym_session_link_find (const CapsymSessionLink *self)
{
  if (self->session != NULL)
    return self->session;
  return self->writer != NULL ? capsym_session_find (self->writer) : NULL;
}

CapsymSession *
capsym_session_link_ensure (const CapsymSessionLink *self)
{
  if (capsym_session_link_find (self) == NULL)
    {
      g_autoptr (CapsymSession) session = capsym_session_new ();
      capsym_session_set_writer (session, self->writer);
    }
  return capsym_session_link_find (self);
}

void
capsym_session_link_clear (CapsymSessionLink *self)
{
  g_clear_object (&self->session);
  g_clear_object (&self->writer);
}
