package api

import (
	"errors"
	"strconv"
)

// Cursor is a place in one of the gateway's stored lists. On the wire it is a string.
type Cursor int64

// MarshalText writes the cursor.
func (c Cursor) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(c), 10), nil }

// UnmarshalText reads a cursor. An empty one is the start.
func (c *Cursor) UnmarshalText(text []byte) error {
	place, err := strconv.ParseUint("0"+string(text), 10, 62)
	if err != nil {
		return errors.New("pass the cursor from an earlier response")
	}
	*c = Cursor(place)
	return nil
}
