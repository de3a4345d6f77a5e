# A copy, so that one run checks the starter too and leaves nothing in the checkout.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r executors/java/. executors/java/library/src executors/starters/java/src "$copy"
cp -r executors/hosts/java/testdriver "$copy/src/main/java"
MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1" mvn -q --batch-mode -f "$copy" \
  org.apache.maven.plugins:maven-checkstyle-plugin:3.6.0:check \
  -Dcheckstyle.config.location="$PWD/.ci/checkstyle.xml" -Dcheckstyle.consoleOutput
