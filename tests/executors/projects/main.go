package main

import (
	"fmt"
	"math"

	"testdriver/executor"
)

func obey(test executor.Test) (any, error) {
	switch test["do"] {
	case "print":
		fmt.Print(`{"label":"stray","result":"printed"}`)
	case "reject":
		return nil, executor.Rejected(test["value"].(string))
	case "decline":
		return nil, executor.Unsupported(test["value"].(string))
	case "cut":
		return test["value"].(string)[:1], nil
	case "panic":
		panic("on purpose")
	case "unwritable":
		return []float64{math.NaN()}, nil
	case "overflow":
		return map[string]any{"a": []any{1, float32(math.Inf(1))}}, nil
	}
	return test["value"], nil
}

func main() {
	handler := executor.ByType(map[string]executor.Handler{"protocol": obey})
	executor.Serve(handler, executor.Version{"platform": "obedient", "platformVersion": "1"})
}
