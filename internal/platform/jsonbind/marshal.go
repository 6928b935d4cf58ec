// Package jsonbind reads callers' JSON into the models of package api, and describes those models as JSON Schema.
package jsonbind

import (
	"bytes"
	"encoding/json"
)

// Marshal encodes a reply. Unlike json.Marshal it does not escape <, > and &, so rules stay readable.
func Marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}
