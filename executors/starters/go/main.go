// A testdriver executor. Serve speaks the protocol; replace words with calls to your library.
package main

import (
	"errors"
	"strings"

	"testdriver/executor"
)

// Where your library refuses the input, return Rejected. Any other error becomes that test's error.
func words(test executor.Test) (any, error) {
	switch text := test["text"].(type) {
	case string:
		return strings.Fields(text), nil
	case nil:
		return nil, errors.New("the test has no 'text'")
	}
	return nil, executor.Rejected("'text' must be a string")
}

func main() {
	handler := executor.ByType(map[string]executor.Handler{"words": words})
	executor.Serve(handler, executor.Version{"platform": "my-library", "platformVersion": "0.1"})
}
