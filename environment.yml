name: locktest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mysql-server=8.4
  - mysql-devel=8.4
  - mysql-client=8.4
  - valkey-server
  - cli11
  - doctest
  - fmt
  - libboost-headers
  - libcurl
  - libhiredis
  - nlohmann_json
  - pcre2
  - yaml-cpp
  - openssl
  - cxx-compiler
  - cmake
  - ninja
