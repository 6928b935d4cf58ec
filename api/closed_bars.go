package api

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/tickside/tickside/indicators"
)

// GetClosedBars serves compute, charts and backtests. Only the sidecar calls it.
var GetClosedBars = Operation[ClosedBarsRequest, ClosedBars]{
	Spec{
		Name:      "get_closed_bars",
		Title:     "Get closed bars as columns",
		Scope:     MarketData,
		OpenWorld: true,
		Description: "The newest bars that had closed by end, all from one source. " +
			"The sidecar computes indicators on them. The reply is binary, as base64 would be most of its cost. " +
			"Its first line is a JSON object, {symbol, source, more, count}, where more says that the source has " +
			"earlier bars. It may also have hours ({calendar, timezone, session}, as get_instrument gives them), " +
			"afterHours (true if daily bars hold prices from after the close), " +
			"warnings (sentences about these bars), adjust (the request's, if it was " +
			"applied) and actions: [{time, split, dividend}], oldest first, from the first bar on. " +
			"After the line feed come six columns of count little-endian float64, one after another, " +
			"oldest bar first: time (Unix seconds), open, high, low, close, volume.",
		Example: `{"symbol": "DEMO-FX", "timeframe": "1h", "limit": 100}`,
	},
}

// ClosedBarsRequest is the input of get_closed_bars.
type ClosedBarsRequest struct {
	Symbol     string    `json:"symbol" validate:"required,max=128"`
	Timeframe  Timeframe `json:"timeframe" validate:"required"`
	End        Moment    `json:"end,omitzero" jsonschema:"A date means the end of that trading day. Defaults to now."`
	Limit      int       `json:"limit" validate:"min=1,max=10000000"`
	Adjust     Adjust    `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"Default splits; all adds dividends."`
	AdjustAsOf Moment    `json:"adjustAsOf,omitzero" jsonschema:"Adjust for the corporate actions known by this time. Defaults to end."`
	Actions    bool      `json:"actions,omitempty" jsonschema:"List the actions. Sent only if get_instrument has reportsActions."`

	SessionsOnly bool `json:"sessionsOnly,omitempty" jsonschema:"Leave out bars outside the sessions. Sent only if get_instrument has extendedHours."`
}

// BarNotes is what a reply says about its bars.
type BarNotes struct {
	// Hours describes the calendar that the bars follow. If it is empty, their days are those of UTC.
	Hours MarketHours `json:"hours,omitzero"`
	// AfterHours is set if the bars are daily or longer, and hold prices from after their sessions' close.
	AfterHours bool `json:"afterHours,omitempty"`
	// Warnings each name their symbol or file, unless they hold for any.
	Warnings []string `json:"warnings,omitempty"`
	// Adjust repeats the request's.
	Adjust Adjust `json:"adjust,omitempty"`
	// Actions are those from the first bar on, oldest first.
	Actions []CorporateAction `json:"actions,omitempty"`
}

// ClosedBars is the result of get_closed_bars.
type ClosedBars struct {
	Symbol, Source string
	More           bool // the source has earlier bars
	// Packed columns are exact, and many times quicker to write and read than digits.
	Columns []byte
	BarNotes
}

// Pack writes the reply.
func (c *ClosedBars) Pack() ([]byte, error) {
	head, err := json.Marshal(SymbolBars{
		Symbol: c.Symbol, Source: c.Source, More: c.More, Count: len(c.Columns) / PackedBarBytes, BarNotes: c.BarNotes,
	})
	return bytes.Join([][]byte{head, c.Columns}, []byte("\n")), err
}

// Unpack reads the reply.
func (c *ClosedBars) Unpack(packed []byte) error {
	line, columns, whole := bytes.Cut(packed, []byte("\n"))
	var head SymbolBars
	if err := json.Unmarshal(line, &head); err != nil {
		return err
	}
	switch {
	case !whole || head.Source == "": // or any JSON object would pass for a symbol with no bars
		return errors.New("it does not start with a line that names the source")
	case len(columns)%PackedBarBytes != 0 || len(columns)/PackedBarBytes != head.Count:
		return errors.New("it does not have as many bars as it says")
	}
	*c = ClosedBars{head.Symbol, head.Source, head.More, columns, head.BarNotes}
	return nil
}

// PackedBarBytes is the size of a bar. BarCopies bounds how many times that a
// reply of bars takes on its way: packed, sent, read and unpacked.
const (
	PackedBarBytes = 6 * 8
	BarCopies      = 8
)

// PackBars lays bars out as ClosedBars.Columns.
func PackBars(bars indicators.Bars) []byte { return appendBars([]byte{}, bars) }

func appendBars(packed []byte, bars indicators.Bars) []byte {
	size := bars.Len() * PackedBarBytes
	packed = slices.Grow(packed, size)[:len(packed)+size]
	free := packed[len(packed)-size:]
	for i, at := range bars.Time {
		binary.LittleEndian.PutUint64(free[8*i:], math.Float64bits(float64(at)))
	}
	for _, column := range [][]float64{bars.Open, bars.High, bars.Low, bars.Close, bars.Volume} {
		free = free[8*len(column):]
		for i, value := range column {
			binary.LittleEndian.PutUint64(free[8*i:], math.Float64bits(value))
		}
	}
	return packed
}

// Bars unpacks the columns, and refuses any that the indicators cannot rely on.
func (c *ClosedBars) Bars() (indicators.Bars, error) {
	malformed := Errorf(
		BadData,
		"the gateway's bars for %s are malformed: they must be six equal columns of finite numbers, in rising time",
		c.Symbol,
	)
	if len(c.Columns)%PackedBarBytes != 0 {
		return indicators.Bars{}, malformed
	}
	values := make([]float64, len(c.Columns)/8)
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(c.Columns[8*i:]))
		if !isFinite(values[i]) {
			return indicators.Bars{}, malformed
		}
	}
	n := len(values) / 6
	times := make([]int64, n)
	for i := range times {
		times[i] = int64(values[i])
		if i > 0 && times[i] <= times[i-1] {
			return indicators.Bars{}, malformed
		}
	}
	column := func(k int) []float64 { return values[k*n : (k+1)*n : (k+1)*n] }
	return indicators.Bars{
		Time:   times,
		Open:   column(1),
		High:   column(2),
		Low:    column(3),
		Close:  column(4),
		Volume: column(5),
	}, nil
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
