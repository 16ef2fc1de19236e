#!/bin/sh
# Profiles the bundled example, and says how to look further.
set -eu
cd "$(dirname "$0")/.."

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

sonde=build/bin/sonde
result=build/demo
rm -rf $result
show $sonde collect hotspots -r $result -- build/examples/raytrace build/raytrace.ppm
show $sonde report top-down -r $result

cat <<END

Next, try:
  $sonde report callstacks -r $result
  $sonde report source -r $result --source-object function=sphere_distance
  $sonde ./your-program

Or open it in a browser:
  $sonde serve --open $result
END
