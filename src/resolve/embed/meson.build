# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-embed-code.c',
  'capsym-embed-source.c',
  'capsym-embed.c',
  'capsym-source-access.c',
  'capsym-source-checksums.c',
  'capsym-source-search.c',
)
