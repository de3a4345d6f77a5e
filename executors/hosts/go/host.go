// Package host serves the code of a `go` table. testdriver writes the main package that calls it.
package host

import (
	"errors"
	"fmt"
	"log"
	"os"
	"reflect"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"

	"testdriver/executor"
)

// These two are in scope for the user's code.
type (
	Rejected    = executor.Rejected
	Unsupported = executor.Unsupported
)

// Version is the reply to #VERSION.
type Version = executor.Version

var (
	protocol    = os.Stdout
	placeInCode = regexp.MustCompile(`^\t.*testdriver_code\.go:(\d+)`)
	errorType   = reflect.TypeOf((*error)(nil)).Elem()
)

// What `once` prints must stay off the protocol too.
func init() { os.Stdout = os.Stderr }

// Matcher tells whether an error is one that `rejects` names.
type Matcher func(error) bool

// Rejects says which errors refuse the input. Without matchers, all do. Code leads from an error to its code.
type Rejects struct {
	Matchers []Matcher
	Code     []string
}

// Is matches an error such as io.EOF, also when it is wrapped.
func Is(target error) Matcher {
	return func(err error) bool { return errors.Is(err, target) }
}

// As matches errors of the type T or *T, also when they are wrapped.
func As[T any]() Matcher {
	named := reflect.TypeOf((*T)(nil)).Elem()
	var types []reflect.Type
	for _, candidate := range []reflect.Type{named, reflect.PointerTo(named)} {
		if candidate.Implements(errorType) || candidate.Kind() == reflect.Interface {
			types = append(types, candidate)
		}
	}
	if len(types) == 0 {
		log.Fatalf("`rejects` names %s, which is not an error", named)
	}
	return func(err error) bool {
		for _, candidate := range types {
			if errors.As(err, reflect.New(candidate).Interface()) {
				return true
			}
		}
		return false
	}
}

// Values takes all that the code returned. An error can only come last. Several other values become a list.
func Values(values ...any) (any, error) {
	last := values[len(values)-1]
	err, isError := last.(error)
	if isError && !isNilPointer(err) {
		return nil, err
	}
	if isError || last == nil {
		values = values[:len(values)-1]
	}
	switch len(values) {
	case 0:
		return nil, nil
	case 1:
		return values[0], nil
	}
	return values, nil
}

func isNilPointer(err error) bool {
	value := reflect.ValueOf(err)
	return value.Kind() == reflect.Pointer && value.IsNil()
}

// Serve answers tests with code.
func Serve(version Version, rejects Rejects, code func(*Test) (any, error)) {
	os.Stdout = protocol
	executor.Serve(func(fields executor.Test) (_ any, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = executor.Reply{"error": fmt.Sprint("panic: ", cause), "traceback": withConfigLines(debug.Stack())}
			}
		}()
		result, err := code(&Test{fields: fields})
		if err != nil {
			return nil, failure(err, rejects)
		}
		converted, err := toJSON(result, 0)
		if err != nil {
			return nil, executor.Reply{"unusable": "the result has no JSON form: " + err.Error()}
		}
		return converted, nil
	}, version)
}

// withConfigLines keeps the frames from the panic to the user's code, and shows that as lines of the config.
// The program's arguments are the config's name, and its line for each line of the program, or 0.
func withConfigLines(trace []byte) string {
	configLines := strings.Split(os.Args[2], ",")
	lines := strings.Split(string(trace), "\n")
	start, end := 0, len(lines)
	for index, line := range lines {
		if strings.HasPrefix(line, "panic(") {
			start = index + 2
		} else if found := placeInCode.FindStringSubmatch(line); found != nil {
			if number, _ := strconv.Atoi(found[1]); configLines[number-1] != "0" {
				lines[index], end = "\t"+os.Args[1]+":"+configLines[number-1], index+1
			}
		}
	}
	if start > end {
		start = 0
	}
	return strings.Join(lines[start:end], "\n")
}

func failure(err error, rejects Rejects) error {
	if errors.As(err, new(Rejected)) || errors.As(err, new(Unsupported)) || errors.As(err, new(executor.Reply)) {
		return err
	}
	isRejection := len(rejects.Matchers) == 0
	for _, matches := range rejects.Matchers {
		isRejection = isRejection || matches(err)
	}
	if !isRejection {
		return fmt.Errorf("%T: %s", err, err)
	}
	for cause := err; cause != nil && len(rejects.Code) > 0; cause = errors.Unwrap(cause) {
		if code := valueAt(reflect.ValueOf(cause), rejects.Code); code.IsValid() {
			return executor.Reply{"rejected": fmt.Sprint(code), "error_detail": err.Error()}
		}
	}
	return Rejected(err.Error())
}

// valueAt follows the names of fields, and of methods without parameters. It gives no value if one is missing.
func valueAt(value reflect.Value, names []string) reflect.Value {
	for _, name := range names {
		if value.Kind() == reflect.Interface {
			value = value.Elem()
		}
		if !reflect.Indirect(value).IsValid() || !value.CanInterface() {
			return reflect.Value{}
		}
		if method := value.MethodByName(name); method.IsValid() {
			if method.Type().NumIn() > 0 || method.Type().NumOut() == 0 {
				return reflect.Value{}
			}
			value = method.Call(nil)[0]
		} else if value = reflect.Indirect(value); value.Kind() == reflect.Struct {
			value = value.FieldByName(name)
		} else {
			return reflect.Value{}
		}
	}
	return value
}
