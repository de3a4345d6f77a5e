// An executor that is built twice: for this machine, and for WebAssembly.
package main

import (
	"strings"

	executor "testdriver/executor"
)

func main() {
	executor.Serve(func(test executor.Test) (any, error) {
		return strings.ToUpper(test["text"].(string)), nil
	}, nil)
}
