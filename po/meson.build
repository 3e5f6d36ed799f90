# SPDX-License-Identifier: LGPL-2.1-or-later

if find_program('msgfmt', required: get_option('nls')).found()
  import('i18n').gettext('capsym', preset: 'glib', args: ['--add-location=file'])
endif
