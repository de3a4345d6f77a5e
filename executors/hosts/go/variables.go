package host

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"testdriver/executor"
)

// Test gives the variables of one test. If a field does not fit its variable, Misfit is the reply to send.
type Test struct {
	fields executor.Test
	Misfit error
}

// Required gives a field as the type that read is for.
func Required[T any](test *Test, field string, read func(any) (T, bool)) T {
	value, fits := read(test.fields[field])
	if !fits {
		test.Misfit = executor.Reply{"unusable": fmt.Sprintf("the field '%s' does not fit its type, %T", field, value)}
	}
	return value
}

// Optional is like Required, but gives nil for a field that is missing or null.
func Optional[T any](test *Test, field string, read func(any) (T, bool)) *T {
	if test.fields[field] == nil {
		return nil
	}
	value := Required(test, field, read)
	return &value
}

// Text reads a string.
func Text(value any) (string, bool) {
	text, fits := value.(string)
	return text, fits
}

// Boolean reads true or false.
func Boolean(value any) (bool, bool) {
	truth, fits := value.(bool)
	return truth, fits
}

// Integer reads a whole number.
func Integer(value any) (int, bool) {
	digits, _ := value.(json.Number)
	number, err := strconv.Atoi(string(digits))
	return number, err == nil
}

// Number reads any number.
func Number(value any) (float64, bool) {
	digits, _ := value.(json.Number)
	number, err := digits.Float64()
	return number, err == nil
}

// Bytes reads a string, or an object that holds base64.
func Bytes(value any) ([]byte, bool) {
	if text, isText := value.(string); isText {
		return []byte(text), true
	}
	object, _ := value.(map[string]any)
	encoded, fits := object["base64"].(string)
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return decoded, fits && err == nil
}

// JSON reads any value as encoding/json does. Only a number that a float64 would change stays a json.Number.
func JSON(value any) (any, bool) {
	switch value := value.(type) {
	case []any:
		for index, item := range value {
			value[index], _ = JSON(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key], _ = JSON(item)
		}
	case json.Number:
		if number, err := value.Float64(); err == nil && !isRounded(string(value), number) {
			return number, true
		}
	}
	return value, true
}

func isRounded(digits string, number float64) bool {
	const alwaysExact = 15
	isLongInteger := len(digits) > alwaysExact && !strings.ContainsAny(digits, ".eE")
	// Both must hold, since the shortest form is the one that goes back to the driver.
	return isLongInteger && (strconv.FormatFloat(number, 'f', 0, 64) != digits ||
		strconv.FormatFloat(number, 'f', -1, 64) != digits)
}
