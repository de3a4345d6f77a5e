package host

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"
	"unicode/utf8"
)

// Deeper than the driver reads. A value that contains itself ends here.
const deepest = 1000

// toJSON gives a value that encoding/json writes as the table "Results as JSON" in the docs says.
func toJSON(result any, depth int) (any, error) {
	if depth > deepest {
		return nil, errors.New("it is nested too deeply, or contains itself")
	}
	if depth == 0 && isPlain(result, 0) {
		return result, nil
	}
	value := reflect.ValueOf(result)
	if result == nil || (value.Kind() == reflect.Pointer && value.IsNil()) {
		return nil, nil
	}
	switch result := result.(type) {
	case string:
		if utf8.ValidString(result) {
			return result, nil
		}
		return map[string]string{"base64": base64.StdEncoding.EncodeToString([]byte(result))}, nil
	case time.Time:
		return map[string]string{"datetime": result.Format(time.RFC3339Nano)}, nil
	case *time.Time:
		return toJSON(*result, depth)
	case json.Number, json.Marshaler, encoding.TextMarshaler:
		return result, nil
	}
	switch value.Kind() {
	case reflect.String:
		return toJSON(value.String(), depth)
	case reflect.Float32, reflect.Float64:
		return floatToJSON(result, value.Float()), nil
	case reflect.Pointer:
		return toJSON(value.Elem().Interface(), depth+1)
	case reflect.Slice, reflect.Array:
		return listToJSON(value, depth)
	case reflect.Map:
		return mapToJSON(value, depth)
	case reflect.Struct:
		return structToJSON(value)
	}
	return result, nil
}

// isPlain tells whether a value is like one that encoding/json reads. Most results are, and need no copy.
func isPlain(value any, depth int) bool {
	switch value := value.(type) {
	case nil, bool, int:
		return true
	case string:
		return utf8.ValidString(value)
	case float64:
		return !math.IsNaN(value) && !math.IsInf(value, 0)
	case []any:
		for _, item := range value {
			if depth > deepest || !isPlain(item, depth+1) {
				return false
			}
		}
		return value != nil
	case map[string]any:
		for _, item := range value {
			if depth > deepest || !isPlain(item, depth+1) {
				return false
			}
		}
		return value != nil
	}
	return false
}

func floatToJSON(result any, number float64) any {
	switch {
	case math.IsNaN(number):
		return map[string]string{"float": "nan"}
	case math.IsInf(number, 1):
		return map[string]string{"float": "inf"}
	case math.IsInf(number, -1):
		return map[string]string{"float": "-inf"}
	}
	return result
}

func listToJSON(list reflect.Value, depth int) (any, error) {
	if list.Kind() == reflect.Slice && list.Type().Elem().Kind() == reflect.Uint8 {
		return toJSON(string(list.Bytes()), depth)
	}
	items := make([]any, list.Len())
	for index := range items {
		item, err := toJSON(list.Index(index).Interface(), depth+1)
		if err != nil {
			return nil, err
		}
		items[index] = item
	}
	return items, nil
}

func mapToJSON(mapping reflect.Value, depth int) (any, error) {
	object := make(map[string]any, mapping.Len())
	for entry := mapping.MapRange(); entry.Next(); {
		key, err := keyToJSON(entry.Key().Interface(), depth+1)
		if err != nil {
			return nil, err
		}
		if _, isTaken := object[key]; isTaken {
			return nil, fmt.Errorf("two of its keys both become %q", key)
		}
		if object[key], err = toJSON(entry.Value().Interface(), depth+1); err != nil {
			return nil, err
		}
	}
	return object, nil
}

// keyToJSON gives a key that is text as it is, and any other as its JSON.
func keyToJSON(key any, depth int) (string, error) {
	converted, err := toJSON(key, depth)
	if text, isText := converted.(string); isText || err != nil {
		return text, err
	}
	encoded, err := json.Marshal(converted)
	text := string(encoded)
	if err == nil && encoded[0] == '"' {
		err = json.Unmarshal(encoded, &text)
	}
	return text, err
}

// structToJSON leaves a struct to encoding/json, which knows its tags. It would write {} for one that shows nothing.
func structToJSON(value reflect.Value) (any, error) {
	fields := reflect.VisibleFields(value.Type())
	isShown := len(fields) == 0
	for _, field := range fields {
		isShown = isShown || field.IsExported()
	}
	if !isShown {
		return nil, fmt.Errorf("%s has no exported field", value.Type())
	}
	// Through a pointer, so that the methods of the pointer types of its fields count.
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	return pointer.Interface(), nil
}
