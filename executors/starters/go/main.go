// A testdriver executor: one JSON test a line in, one JSON reply a line out.
// Replace words with calls to your library.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
)

type object = map[string]any

// rejected is the error to return where your library refuses the input.
type rejected string

func (why rejected) Error() string { return string(why) }

func words(test object) (any, error) {
	value, found := test["text"]
	if !found {
		return nil, errors.New("the test has no 'text'")
	}
	text, ok := value.(string)
	if !ok {
		return nil, rejected("'text' must be a string")
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == ' ' }), nil
}

// One handler for each test type. Any other error becomes that test's error.
var handlers = map[string]func(object) (any, error){"words": words}

func answer(test object) object {
	label := test["label"]
	testType, _ := test["test_type"].(string)
	handler, known := handlers[testType]
	if !known {
		return object{"label": label, "unsupported": "unknown test type"}
	}
	result, err := handler(test)
	var why rejected
	if errors.As(err, &why) {
		return object{"label": label, "rejected": why}
	}
	if err != nil {
		return object{"label": label, "error": err.Error()}
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		// Not an error, which a test may expect: the library accepted the input.
		return object{"label": label, "unusable": err.Error()}
	}
	return object{"label": label, "result": json.RawMessage(encoded)}
}

// parse gives each number as a json.Number, since a float64 would round a large integer.
func parse(line string) (test object, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	ok = decoder.Decode(&test) == nil && test["label"] != nil
	return test, ok
}

func write(reply object) {
	// os.Stdout has no buffer, so there is nothing to flush.
	if err := json.NewEncoder(os.Stdout).Encode(reply); err != nil {
		log.Fatal(err)
	}
}

func main() {
	input := bufio.NewScanner(os.Stdin)
	// A Scanner gives up on lines over 64 KiB unless it is told otherwise.
	input.Buffer(nil, math.MaxInt)
	for input.Scan() {
		switch line := strings.TrimSpace(input.Text()); line {
		case "":
		case "#EXIT":
			return
		case "#VERSION":
			write(object{"platform": "my-library", "platformVersion": "0.1"})
		default:
			if test, ok := parse(line); ok {
				write(answer(test))
			} else {
				fmt.Println("! not a test")
			}
		}
	}
	if err := input.Err(); err != nil {
		log.Fatal(err)
	}
}
