#!/bin/sh
# Run this after a change to the manifests. The chart needs its own copy of them in files/: Helm reads nothing outside
# a chart, and Flux drops symbolic links.
set -eu
cd "$(dirname "$0")/.."
rm -rf chart/files
mkdir chart/files
cp -R config.yaml deployment.yaml rbac.yaml service.yaml viewer.yaml components guard monitoring chart/files
