# SPDX-License-Identifier: LGPL-2.1-or-later
# A container on overlayfs that is gone by the end. Its program has no build id, and the lower layer
# and the host each have another at the same path.
#: needs namespaces overlayfs
#: ran 120 main;hot_upper
build() {
  echo 'HOT(NAME) int main(void) { NAME(); }' > a.c
  mkdir -p "upper$PWD" "lower$PWD" root
  gcc $CFLAGS -Wl,--build-id=none -static -DNAME=hot_upper a.c -o "upper$PWD/prog"
  gcc $CFLAGS -Wl,--build-id=none -static -DNAME=decoy_lower a.c -o "lower$PWD/prog"
  gcc $CFLAGS -Wl,--build-id=none -static -DNAME=decoy_host a.c -o prog
}
run() {
  unshare -rm sh -ec 'mount -t overlay -o lowerdir=upper:lower none root; /usr/sbin/chroot root "$PWD/prog"'
  rm -r upper
}
