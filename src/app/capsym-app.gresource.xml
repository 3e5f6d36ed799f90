<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<gresources>
  <gresource prefix="/org/capsym/Profiler">
    <file>capsym-banner.ui</file>
    <file>capsym-compare-page.ui</file>
    <file>capsym-flame-page.ui</file>
    <file>capsym-functions-page.ui</file>
    <file>capsym-process-picker.ui</file>
    <file>capsym-progress-page.ui</file>
    <file>capsym-record-page.ui</file>
    <file>capsym-source-pane.ui</file>
    <file>capsym-symbols-page.ui</file>
    <file>capsym-viewer.ui</file>
    <file>capsym-window.ui</file>
    <file alias="gtk/help-overlay.ui">help-overlay.ui</file>
    <file>style.css</file>
  </gresource>
  <gresource prefix="/org/capsym/Profiler/icons/scalable/apps">
    <file>org.capsym.Profiler.svg</file>
    <file>org.capsym.Profiler-symbolic.svg</file>
  </gresource>
</gresources>
