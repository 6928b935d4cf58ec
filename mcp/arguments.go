package mcp

import (
	"bytes"
	"slices"

	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// A call's arguments are nearly all of its message, and the tool checks their syntax as it reads them. So the
// envelope is parsed without them, and the whole message only if the call gives no result.

// parseCall reads a single tools/call that needs a reply, and leaves its arguments unchecked. ok is false for
// any other body.
func parseCall(body []byte) (call message, ok bool) {
	_, rest, _ := bytes.Cut(body, []byte(`"arguments":`))
	rest = bytes.TrimLeft(rest, jsonbind.Spaces)
	start, length := len(body)-len(rest), objectLength(rest)
	if length == 0 {
		return call, false
	}
	envelope := slices.Concat(body[:start], []byte("{}"), rest[length:])
	if jsonbind.ReadWhole(envelope, call.read) != nil || call.method != "tools/call" || call.id == nil {
		return call, false
	}
	// The name may have been found elsewhere than in params.
	if len(call.params.arguments) == 0 || &call.params.arguments[0] != &envelope[start] {
		return call, false
	}
	call.params.arguments, call.unchecked = rest[:length], body
	return call, true
}

// objectLength finds the end of the object that text starts with by its braces alone. It is 0 if there is none.
func objectLength(text []byte) int {
	if !bytes.HasPrefix(text, []byte("{")) {
		return 0
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
