# SPDX-License-Identifier: LGPL-2.1-or-later
# A library without a build id is loaded, closed, overwritten in place, loaded again and deleted.
#: wants time
#: ran 120 main;use;hot_before
#: ran 120 main;use;hot_afters
build() {
  cat > a.c <<'EOF'
KEEP void use(const char *name) {
  void *library = dlopen("./libwork.so", RTLD_NOW);
  ((void (*)(void))dlsym(library, name))();
  dlclose(library);
}
int main(void) { use("hot_before"); system("cp next.so libwork.so"); use("hot_afters"); system("rm *.so"); }
EOF
  echo 'HOT(NAME)' > lib.c
  gcc $CFLAGS -Wl,--build-id=none -shared -fPIC -DNAME=hot_before lib.c -o libwork.so
  gcc $CFLAGS -Wl,--build-id=none -shared -fPIC -DNAME=hot_afters lib.c -o next.so
  gcc $CFLAGS a.c -o prog
}
run() { ./prog; }
