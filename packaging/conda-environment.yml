# All that building takes. The sysroot is the glibc of RHEL 8.
channels: [conda-forge]
dependencies:
  - gcc 16.*
  - gxx 16.*
  - sysroot_linux-64 2.28.*
  - cmake >=4.4
  - ninja
  - nodejs >=26  # For npm, which has dygraphs.
  - patchelf
  - pkg-config
  - cairo
  - cli11
  - elfutils
  - fmt
  - libhwloc
  - libpq
  - nlohmann_json
  - pango
  - tomlplusplus
  - xxhash
  - zlib
  - zstd-static
  # The pkg-config files of those above ask for these.
  - expat
  - glib
  - harfbuzz
  - liblzma-devel
  - libxml2-devel
  - xorg-xorgproto
