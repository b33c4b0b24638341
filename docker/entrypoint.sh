#!/bin/sh
# Numba reads compiled kernels only from a folder that it could write to. /dev/shm is one even on a read-only root.
set -e
mkdir -p "$NUMBA_CACHE_DIR"
cp -R "${0%/*}/kernels/." "$NUMBA_CACHE_DIR"
exec clickmine "$@"
