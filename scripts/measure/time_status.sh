#!/usr/bin/env bash
# Times `queue list` and `status` on a spool of COUNT jobs and on a job of COUNT frames, all of them rendered.
#   time_status.sh BINARY [COUNT]
set -euo pipefail
tilefarm=$(realpath "$(command -v "$1")") count=${2:-10000}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

manifest=$'scene: ../triangle.gltf\nresolution: [2, 2]\nsamples: 1\nguiding: false'
cat >triangle.gltf <<'END'
{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
 "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
 "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
 "bufferViews": [{"buffer": 0, "byteLength": 36}],
 "buffers": [{"byteLength": 36, "uri": "data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}]}
END
mkdir spool job
for ((job = 1; job <= count; job++)); do echo "$manifest" >"spool/$job.yaml"; done
printf '%s\nframes: 1-%s\n' "$manifest" "$count" >job/shot.yaml

measure() {
    local TIMEFORMAT="%R s  $1: ${*:2}"
    time "$tilefarm" "${@:2}" >/dev/null
}
measure_all() {
    measure "$1" queue list spool
    measure "$1" status spool
    measure "$1" status job/shot.yaml
    measure "$1" status job/shot.yaml --json
}

measure_all "$count waiting"
"$tilefarm" queue run spool --devices cpu --progress json >/dev/null
"$tilefarm" render job/shot.yaml --devices cpu --progress json >/dev/null
measure_all "$count done"
