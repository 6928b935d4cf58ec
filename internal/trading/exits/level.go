package exits

import (
	"encoding/json"
	"math"
)

// Level is a price, or None. In JSON, None is null.
type Level float64

// None is no level. It is NaN, which no price reaches, so test for it with IsSet.
var None = Level(math.NaN())

// IsSet reports whether there is a level.
func (l Level) IsSet() bool { return math.Abs(float64(l)) <= math.MaxFloat64 }

// MarshalJSON writes a number or null.
func (l Level) MarshalJSON() ([]byte, error) {
	if !l.IsSet() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(l))
}

// UnmarshalJSON reads what MarshalJSON writes.
func (l *Level) UnmarshalJSON(raw []byte) error {
	*l = None
	return json.Unmarshal(raw, (*float64)(l)) // null leaves it as it is
}
