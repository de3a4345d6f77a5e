// Package executor turns a function into an executor for testdriver.
package executor

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"time"
)

// Replies are written together, but not held so long that the driver takes the executor for hung.
const holdTime = 20 * time.Millisecond

// Test holds a test's fields. Each number is a json.Number, since a float64 would round a large integer.
type Test map[string]any

// Handler gives the result of a test. An error other than Rejected or Unsupported becomes that test's error,
// and so does a panic.
type Handler func(Test) (any, error)

// Version adds to the reply to #VERSION, such as "platform" and "platformVersion".
type Version map[string]string

// Rejected is the error, a code or the reason, for an input that the implementation refuses.
type Rejected string

func (why Rejected) Error() string { return string(why) }

// Unsupported is the error for a test that the implementation has no way to express.
type Unsupported string

func (why Unsupported) Error() string { return string(why) }

// Reply is the error for an answer that names its own fields, such as "unusable", or "error" with a "traceback".
type Reply map[string]any

func (fields Reply) Error() string { return fmt.Sprint(map[string]any(fields)) }

// ByType makes one handler of a handler for each test type. Other types are unsupported.
func ByType(handlers map[string]Handler) Handler {
	return func(test Test) (any, error) {
		testType, _ := test["test_type"].(string)
		if handler, known := handlers[testType]; known {
			return handler(test)
		}
		return nil, Unsupported("no handler for the test type " + testType)
	}
}

// Serve answers tests from stdin until #EXIT or the end of input. What handlers print goes to stderr.
func Serve(handler Handler, version Version) {
	output := os.Stdout
	os.Stdout = os.Stderr
	about := Version{"platform": "Go", "platformVersion": runtime.Version()}
	for key, value := range version {
		about[key] = value
	}
	if err := converse(os.Stdin, output, handler, about); err != nil {
		log.Fatal(err)
	}
}

func converse(from io.Reader, to io.Writer, handler Handler, about Version) error {
	input, output := bufio.NewReaderSize(from, 1<<16), bufio.NewWriterSize(to, 1<<16)
	flushed := time.Now()
	for {
		raw, err := input.ReadBytes('\n')
		line := bytes.TrimSpace(raw)
		if bytes.HasPrefix(line, []byte("#EXIT")) {
			return output.Flush()
		}
		if len(line) > 0 {
			// The writer keeps an error, and Flush reports it.
			_, _ = output.Write(append(replyTo(line, handler, about), '\n'))
		}
		if err == io.EOF {
			return output.Flush()
		} else if err != nil {
			return err
		}
		waiting, _ := input.Peek(input.Buffered())
		if bytes.IndexByte(waiting, '\n') < 0 || time.Since(flushed) > holdTime {
			if err := output.Flush(); err != nil {
				return err
			}
			flushed = time.Now()
		}
	}
}

func replyTo(line []byte, handler Handler, about Version) []byte {
	if string(line) == "#VERSION" {
		encoded, _ := json.Marshal(about)
		return encoded
	}
	if line[0] == '#' {
		return []byte("# unknown command")
	}
	var test Test
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	if decoder.Decode(&test) != nil || test["label"] == nil {
		return []byte("! not a test")
	}
	label := test["label"]
	reply := map[string]any{"unsupported": "encoding/json would turn the test's lone surrogate into U+FFFD"}
	if !hasEscape(line, `\ud`, loneSurrogate) && !hasEscape(line, `\uD`, loneSurrogate) {
		reply = answer(test, handler)
	}
	reply["label"] = label
	encoded, err := json.Marshal(reply)
	if _, isResult := reply["result"]; isResult && hasEscape(encoded, `\ufffd`, replacedByte) {
		err = errors.New("it holds text that is not valid UTF-8")
	}
	if err != nil {
		// Not an error, which a test may expect: the implementation accepted the input.
		encoded, _ = json.Marshal(map[string]any{"label": label, "unusable": "the result has no JSON form: " + err.Error()})
	}
	return encoded
}

// Each of these finds an escape in JSON as its group. It passes over an escaped backslash, and the first over a pair.
var (
	loneSurrogate = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f])`)
	// encoding/json writes this for a byte that is not UTF-8, and writes a real U+FFFD as it is.
	replacedByte = regexp.MustCompile(`\\\\|(\\ufffd)`)
)

// hasEscape looks for start first, which is much quicker than the pattern.
func hasEscape(text []byte, start string, pattern *regexp.Regexp) bool {
	if !bytes.Contains(text, []byte(start)) {
		return false
	}
	for _, found := range pattern.FindAllSubmatchIndex(text, -1) {
		if found[2] >= 0 {
			return true
		}
	}
	return false
}

func answer(test Test, handler Handler) (reply map[string]any) {
	defer func() {
		if cause := recover(); cause != nil {
			reply = map[string]any{"error": fmt.Sprint("panic: ", cause), "traceback": string(debug.Stack())}
		}
	}()
	result, err := handler(test)
	if err == nil {
		return map[string]any{"result": result}
	}
	var rejected Rejected
	var unsupported Unsupported
	var fields Reply
	switch {
	case errors.As(err, &fields):
		return fields
	case errors.As(err, &rejected):
		return map[string]any{"rejected": reason(rejected)}
	case errors.As(err, &unsupported):
		return map[string]any{"unsupported": reason(unsupported)}
	default:
		return map[string]any{"error": reason(err)}
	}
}

// reason is never empty, since the driver takes an empty one for none.
func reason(err error) any {
	if text := err.Error(); text != "" {
		return text
	}
	return true
}
