<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<gresources>
  <gresource prefix="/org/capsym">
    <file>capsym-agent.so</file>
  </gresource>
</gresources>
