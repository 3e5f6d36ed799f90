#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Writes the reference into the installation. Usage: install.sh FOLDER_UNDER_PREFIX GI_DOCGEN ARGUMENT…
set -eu
folder=$MESON_INSTALL_DESTDIR_PREFIX/$1
shift
umask 022
exec "$@" --output-dir "$folder"
