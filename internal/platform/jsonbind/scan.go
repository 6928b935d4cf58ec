package jsonbind

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
)

// Spaces are the characters that JSON allows between tokens.
const Spaces = " \t\r\n"

// Trim drops a byte order mark and surrounding white space.
func Trim(body []byte) []byte {
	return bytes.Trim(bytes.TrimPrefix(body, []byte("\ufeff")), Spaces)
}

// SyntaxError explains why body, which a decoder has refused, is not JSON.
func SyntaxError(body []byte) (offset int64, reason string) {
	if !utf8.Valid(body) {
		return 0, "the text is not UTF-8"
	}
	var ignored json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(body, &ignored)); ok {
		return max(syntax.Offset-1, 0), syntax.Error()
	}
	return 0, "malformed value"
}

// ErrTooDeep refuses JSON that nests beyond MaxJSONDepth.
var ErrTooDeep = api.Errorf(
	api.InvalidArgument,
	"JSON is nested too deeply: the depth limit is %d levels",
	api.MaxJSONDepth,
)

// RawValue reads the next value without interpreting it. depth is how many
// arrays and objects enclose it.
func RawValue(d *jx.Decoder, depth int) (jx.Raw, error) {
	if kind := d.Next(); kind == jx.Array || kind == jx.Object {
		if err := d.Capture(func(d *jx.Decoder) error { return checkDepth(d, depth) }); err != nil {
			return nil, err
		}
	}
	raw, err := d.Raw()
	return bytes.TrimSpace(raw), err
}

func checkDepth(d *jx.Decoder, depth int) error {
	kind := d.Next()
	switch {
	case kind != jx.Array && kind != jx.Object:
		return d.Skip()
	case depth >= api.MaxJSONDepth:
		return ErrTooDeep
	case kind == jx.Array:
		return d.Arr(func(d *jx.Decoder) error { return checkDepth(d, depth+1) })
	}
	return d.ObjBytes(func(d *jx.Decoder, _ []byte) error { return checkDepth(d, depth+1) })
}

// ReadWhole runs read over body, and fails unless body is UTF-8 and exactly one value.
func ReadWhole(body []byte, read func(*jx.Decoder) error) error {
	if !utf8.Valid(body) {
		return errors.New("not UTF-8")
	}
	d := jx.DecodeBytes(body)
	if err := read(d); err != nil {
		return err
	}
	if rest := d.Skip(); rest != io.EOF { //nolint:errorlint // a wrapped EOF is a truncated second value
		return errors.New("data after the value")
	}
	return nil
}

// Unquote returns the JSON inside a string if it is of the wanted kind, as
// models often send objects and arrays that way. Otherwise it returns raw.
func Unquote(raw jx.Raw, want jx.Type) jx.Raw {
	if raw.Type() != jx.String {
		return raw
	}
	inner, err := jx.DecodeBytes(raw).StrBytes()
	if err != nil || jx.Raw(inner).Type() != want || Check(inner) != nil {
		return raw
	}
	return bytes.TrimSpace(inner)
}

// Check fails unless body is UTF-8 and one JSON value within the depth limit.
func Check(body []byte) error {
	return ReadWhole(body, func(d *jx.Decoder) error { return checkDepth(d, 0) })
}

// ScalarText returns a string's contents or a number's digits.
func ScalarText(raw jx.Raw) (string, bool) {
	if raw.Type() == jx.Number {
		return string(raw), true
	}
	text, err := jx.DecodeBytes(raw).Str()
	return text, err == nil
}
