#!/usr/bin/env bash
# A testdriver executor: one JSON test a line in, one JSON reply a line out. It needs jq.
# Replace `words` with calls to your program.

# The exit status by which your program refuses an input.
REJECTED=65

# Reads a test and prints its result as JSON. If it fails, its stderr is the reason.
# Both pass through unchanged, but jq 1.6 in here would round an integer beyond 2^53.
words() {
  jq --argjson rejected "$REJECTED" '
    if has("text") and (.text | type) != "string" then "text must be a string" | halt_error($rejected)
    else .text | split(" ") | map(select(. != "")) end'
}

# Prints a reply: the label of the test $1, and the object that the jq expression $2 makes of the text $3.
reply() {
  jq --compact-output --rawfile text <(printf %s "$3") "{label: .label} + (\$text | $2)" <<<"$1"
}

# Prints the reply with the result $2. jq only checks that text, since it would round integers and take NaN for null.
reply_with_result() {
  local start
  start=$(reply "$1" 'try (fromjson | {}) catch {unusable: .}' "$2")
  case $start in
    *'","unusable":'*) echo "$start" ;;
    *) printf '%s,"result":%s}\n' "${start%\}}" "$(tr -d '\r\n' <<<"$2")" ;;
  esac
}

answer() {
  local type handler output
  if ! type=$(jq --exit-status --raw-output 'select(.label) | "\(.test_type)"' <<<"$1" 2>/dev/null); then
    echo '! not a test'
    return
  fi
  # One pattern for each test type.
  case $type in
    words) handler=words ;;
    *) handler= ;;
  esac
  if [[ -z $handler ]]; then
    reply "$1" '{unsupported: .}' 'unknown test type'
  elif output=$("$handler" <<<"$1" 2>&1); then
    reply_with_result "$1" "$output"
  elif (($? == REJECTED)); then
    reply "$1" '{rejected: .}' "${output:-no reason given}"
  else
    reply "$1" '{error: .}' "${output:-$handler failed}"
  fi
}

while read -r line; do
  case $line in
    '') ;;
    '#EXIT') break ;;
    '#VERSION') echo '{"platform":"my-program","platformVersion":"0.1"}' ;;
    *) answer "$line" ;;
  esac
done
