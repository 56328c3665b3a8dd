# All that a build for the CPU needs, from conda-forge and without root. See docs/installing.md.
name: tutti
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14
  - binutils
  - cmake>=3.25
  - ninja
  - pkg-config
  - onednn
  - openmpi
  - libsndfile>=1.1
  - mpg123
  - libogg
  - soxr
  - libpng
  - libjpeg-turbo
  - libtiff>=4.5
  - libexif
  - zlib
  - tomlplusplus>=3.3
  - cli11
  - fmt>=9
  - nlohmann_json>=3.11
  - pcre2
  - libutf8proc
  - xxhash
  - isa-l
  - libabseil
  - libprotobuf
  - libonnx
  - ladspa
