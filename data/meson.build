# SPDX-License-Identifier: LGPL-2.1-or-later

install_man('capsym.1')
install_data(
  'capsym.bash',
  rename: 'capsym',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
configure_file(
  input: 'capsym.service.in',
  output: 'capsym.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib' / 'systemd' / 'system',
)
if not have_app
  subdir_done()
endif

install_man('capsym-app.1')

app_id = 'org.capsym.Profiler'
datadir = get_option('datadir')
i18n = import('i18n')

foreach file : [
  [app_id + '.desktop', 'desktop', 'applications'],
  [app_id + '.metainfo.xml', 'xml', 'metainfo'],
  [app_id + '.mime.xml', 'xml', 'mime/packages'],
]
  i18n.merge_file(
    input: file[0] + '.in',
    output: file[0],
    type: file[1],
    po_dir: meson.project_source_root() / 'po',
    install: true,
    install_dir: datadir / file[2],
  )
endforeach

configure_file(
  input: app_id + '.policy.in',
  output: app_id + '.policy',
  configuration: {'helper': system_helper_dir / system_helper},
  install_dir: datadir / 'polkit-1/actions',
)
install_data(app_id + '.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
install_data(app_id + '-symbolic.svg', install_dir: datadir / 'icons/hicolor/symbolic/apps')
