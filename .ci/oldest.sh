# Prints where Python 3.11 or Java 17 is, which Databricks 15.4 has and Spark 3.5 needs.
# Usage: sh .ci/oldest.sh python|java
if [ "$1" = python ]; then
  for python in python3.11 /usr/bin/python3.11; do
    "$python" -c 'import ensurepip, sys; print(sys.executable)' 2>/dev/null && exit
  done
else
  for home in /usr/lib/jvm/*-17-* "$(/usr/libexec/java_home -F -v 17 2>/dev/null)"; do
    [ -x "$home/bin/javac" ] && [ -n "$home" ] && echo "$home" && exit
  done
fi
exit 1
