package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// object is a JSON object that is read strictly: encoding/json by itself takes
// duplicate keys, keys in another case, and null for any type. It keeps the
// first fault, so that callers can read every key and check once.
type object struct {
	path    string
	members map[string]json.RawMessage
	fault   *error
}

// readObject reads text as one object that has no keys but the given ones.
func readObject(text []byte, path string, fault *error, keys ...string) object {
	o := object{path, map[string]json.RawMessage{}, fault}
	if err := o.fill(text, keys); err != nil {
		*fault = cmp.Or(*fault, fmt.Errorf("%s: %w", path, err))
	}
	return o
}

func (o object) fill(text []byte, keys []string) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return errors.New("expected an object")
	}
	for decoder.More() {
		token, err := decoder.Token()
		var value json.RawMessage
		if err = cmp.Or(err, decoder.Decode(&value)); err != nil {
			return err
		}
		switch key, _ := token.(string); {
		case o.has(key):
			return fmt.Errorf("duplicate key %q", key)
		case !slices.Contains(keys, key):
			return fmt.Errorf("unknown key %.80q; the keys here are %s", key, strings.Join(keys, ", "))
		default:
			o.members[key] = value
		}
	}
	if _, err := decoder.Token(); err != nil {
		return errors.New("the object is not closed")
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the object")
	}
	return nil
}

func (o object) has(key string) bool { return o.members[key] != nil }

func (o object) fail(key, format string, args ...any) {
	*o.fault = cmp.Or(*o.fault, fmt.Errorf("%s.%s: %s", o.path, key, fmt.Sprintf(format, args...)))
}

func (o object) require(keys ...string) {
	for _, key := range keys {
		if !o.has(key) {
			o.fail(key, "is required")
		}
	}
}

func (o object) child(key string, keys ...string) object {
	return readObject(o.members[key], o.path+"."+key, o.fault, keys...)
}

// member returns the value under key, or fallback if there is none. A nil valid accepts every T.
func member[T any](o object, key string, fallback T, expected string, valid func(T) bool) T {
	if !o.has(key) {
		return fallback
	}
	var value *T
	if json.Unmarshal(o.members[key], &value) != nil || value == nil || (valid != nil && !valid(*value)) {
		o.fail(key, "expected %s, found %.80s", expected, o.members[key])
		return fallback
	}
	return *value
}

func (o object) flag(key string, fallback bool) bool {
	return member(o, key, fallback, "true or false", nil)
}

func (o object) text(key, fallback string) string {
	return member(o, key, fallback, "a string", nil)
}

func (o object) word(key, fallback string, words ...string) string {
	expected := `"` + strings.Join(words, `" or "`) + `"`
	return member(o, key, fallback, expected, func(word string) bool { return slices.Contains(words, word) })
}

func (o object) integer(key string, fallback, least, most int64) int64 {
	// Read as a float, since 1e3 and 1000.0 are integers in JSON.
	return int64(member(o, key, float64(fallback), fmt.Sprintf("an integer from %d to %d", least, most), func(n float64) bool {
		return n >= float64(least) && n <= float64(most) && n == float64(int64(n))
	}))
}
