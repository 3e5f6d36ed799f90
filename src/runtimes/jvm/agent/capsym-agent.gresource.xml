<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/capsym">
    <file>capsym-agent.so</file>
  </gresource>
</gresources>
