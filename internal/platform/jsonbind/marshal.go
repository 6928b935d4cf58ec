// Package jsonbind reads callers' JSON into the models of package api, and describes those models as JSON Schema.
package jsonbind

import (
	"bytes"
	"encoding/json"

	"github.com/tickside/tickside/api"
)

// Marshal encodes a reply. Unlike json.Marshal it does not escape <, > and &, so rules stay readable.
func Marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}

// MustMarshal is Marshal for values that always encode: those with no NaN, infinity or cycle.
func MustMarshal(value any) []byte {
	encoded, err := Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// CountFitting counts the leading items that fit in a reply to a model, beside an envelope of that many bytes.
// The first item always counts.
func CountFitting[Item any](items []Item, envelopeBytes int) int {
	room := api.ModelResultBytes - envelopeBytes
	for i, item := range items {
		encoded, _ := json.Marshal(item) // an item that does not encode fails the reply itself
		room -= len(encoded) + len(",")
		if room < 0 {
			return max(i, 1)
		}
	}
	return len(items)
}
