# shellcheck shell=bash
# Sourced by the other scripts. It installs what is missing and builds, writing only to stderr.
#   LOCKTEST_TOOLCHAIN   conda or apt; by default conda, if micromamba, mamba or conda is on PATH
#   LOCKTEST_BUILD_DIR   by default build/
#   LOCKTEST_CMAKE_ARGS  further options for CMake

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${LOCKTEST_BUILD_DIR:-$root/build}
conda_prefix=$root/.conda

fail() {
  echo "locktest: $*" >&2
  exit 3
}

find_conda() {
  type -P micromamba || type -P mamba || type -P conda
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

apt_get() {
  local sudo=()
  if ((EUID != 0)); then
    type -P sudo >/dev/null || fail "this needs root, and there is no sudo. As root, run: apt-get $*
Or put micromamba on PATH, which needs no root."
    sudo=(sudo)
  fi
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get "$@" >&2 </dev/null || fail "apt-get $* failed"
}

# Each argument is a package, or alternatives such as "a|b", of which the first that the distribution has is taken.
apt_install() {
  local wanted package missing=() chosen=()
  for wanted in "$@"; do
    for package in ${wanted//|/ }; do is_installed "$package" && continue 2; done
    missing+=("$wanted")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID == 0)) || type -P sudo >/dev/null; then apt_get update -qq; fi
  for wanted in "${missing[@]}"; do
    for package in ${wanted//|/ }; do
      [[ $(LC_ALL=C apt-cache policy "$package") == *'Candidate: '[0-9]* ]] && break
    done
    chosen+=("$package")
  done
  echo "locktest: installing with apt: ${chosen[*]}" >&2
  apt_get install -y -qq --no-install-recommends --no-remove "${chosen[@]}"
}

# The "-core" packages and redis-tools hold the servers without a system service.
install_with_apt() {
  type -P apt-get >/dev/null || fail "found no micromamba, mamba, conda or apt. Install micromamba, or see docs/install.md."
  apt_install g++ cmake ninja-build openssl libcli11-dev doctest-dev libfmt-dev libboost-dev libyaml-cpp-dev \
    nlohmann-json3-dev libhiredis-dev libpcre2-dev 'libcurl4-openssl-dev|libcurl4-gnutls-dev' tzdata 'redis-tools|valkey-tools' \
    'mysql-server-core-8.0|mysql-server-core|mariadb-server-core' 'libmysqlclient-dev|libmariadb-dev-compat'
  if is_installed mariadb-server-core; then
    apt_install mariadb-client-core # its installer needs my_print_defaults
  fi
}

install_with_conda() {
  cmp -s "$root/environment.yml" "$conda_prefix/environment.yml" && return
  local conda packages
  conda=$(find_conda) || fail "found no micromamba, mamba or conda on PATH"
  echo "locktest: installing MySQL 8.4, Valkey, the libraries and a compiler into $conda_prefix" >&2
  # Only the command line keeps Miniconda from asking its own channels.
  mapfile -t packages < <(sed '1,/^dependencies:/d; s/^ *- //' "$root/environment.yml")
  rm -rf "$conda_prefix" "$build_dir/CMakeCache.txt"
  "$conda" create --yes --quiet --prefix "$conda_prefix" --override-channels -c conda-forge "${packages[@]}" \
    >&2 </dev/null ||
    fail "$conda could not make the environment"
  cp "$root/environment.yml" "$conda_prefix/"
}

configure() {
  local options
  read -ra options <<<"${LOCKTEST_CMAKE_ARGS:-}"
  [[ $toolchain == apt ]] || options+=("-DCMAKE_PREFIX_PATH=$conda_prefix" "-DCMAKE_CXX_COMPILER=$conda_prefix/bin/c++")
  rm -rf "$build_dir/CMakeCache.txt" "$build_dir/CMakeFiles"
  PATH=$tool_path cmake -S "$root" -B "$build_dir" -G Ninja --log-level=WARNING "${options[@]}" >&2 ||
    fail "CMake could not configure the build"
}

# Builds the given CMake targets. One script does so at a time, since several may start at once.
build() {
  toolchain=${LOCKTEST_TOOLCHAIN:-$(find_conda >/dev/null && echo conda || echo apt)}
  [[ $toolchain == conda || $toolchain == apt ]] || fail "LOCKTEST_TOOLCHAIN must be conda or apt"
  tool_path=$PATH
  [[ $toolchain == apt ]] || tool_path=$conda_prefix/bin:$PATH
  mkdir -p "$build_dir" || fail "cannot write to $build_dir"
  {
    if type -P flock >/dev/null; then flock 9; fi
    local recipe
    recipe="$toolchain $root ${LOCKTEST_CMAKE_ARGS:-} $(cat "${BASH_SOURCE[0]}" "$root/environment.yml" | cksum)"
    [[ $toolchain == apt ]] || install_with_conda
    if [[ ! -f $build_dir/CMakeCache.txt || $(cat "$build_dir/recipe" 2>/dev/null) != "$recipe" ]]; then
      [[ $toolchain == conda ]] || install_with_apt
      configure
      echo "$recipe" >"$build_dir/recipe"
      echo "locktest: building, which takes a few minutes the first time" >&2
    fi
    PATH=$tool_path ninja -C "$build_dir" "$@" >"$build_dir/build.log" 2>&1 || {
      cat "$build_dir/build.log" >&2
      fail "the build failed"
    }
  } 9>"$build_dir/lock"
}
