package api

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/tickside/tickside/indicators"
)

// GetManyClosedBars serves scans, and backtests of several symbols.
var GetManyClosedBars = Operation[ManyClosedBarsRequest, ManyClosedBars]{Spec{
	Name: "get_many_closed_bars", Title: "Get closed bars of many symbols", Scope: MarketData, OpenWorld: true,
	Description: "As get_closed_bars, for several symbols. " +
		"The first line of the reply is a JSON array with, for each symbol in order, {symbol, source, more, count} " +
		"or {problem}. After the line feed come each symbol's columns, packed as by get_closed_bars: 48 × count bytes.",
	Example: `{"symbols": ["DEMO-FX", "DEMO-GOLD"], "timeframe": "1h", "limit": 100}`,
}}

// MaxManyBars bounds symbols × limit in one get_many_closed_bars, and in one scan.
const MaxManyBars = 10_000_000

// ManyClosedBarsRequest is the input of get_many_closed_bars.
type ManyClosedBarsRequest struct {
	Symbols    []string  `json:"symbols" validate:"required,max=1000,dive,max=128"`
	Timeframe  Timeframe `json:"timeframe" validate:"required"`
	End        Moment    `json:"end,omitzero" jsonschema:"A date means the end of that trading day. Defaults to now."`
	Limit      int       `json:"limit" validate:"min=1,max=10000000" jsonschema:"For each symbol."`
	Adjust     Adjust    `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"Default splits; all adds dividends."`
	AdjustAsOf Moment    `json:"adjustAsOf,omitzero" jsonschema:"Adjust for the corporate actions known by this time. Defaults to end."`
	Terms      bool      `json:"terms,omitempty" jsonschema:"Give each symbol's instrument, as get_instrument does, and its actions."`

	IncludeForming bool `json:"includeForming,omitempty" jsonschema:"Keep a last bar that has not closed, and give forming: true."`
	SessionsOnly   bool `json:"sessionsOnly,omitempty" jsonschema:"For a symbol with extendedHours, leave out bars outside its sessions."`
}

func (r *ManyClosedBarsRequest) check() *Error {
	if len(r.Symbols)*r.Limit > MaxManyBars {
		return Errorf(TooLarge, "symbols × limit is above the limit of %d bars", MaxManyBars).At("limit")
	}
	return nil
}

// ManyClosedBars is the result of get_many_closed_bars.
type ManyClosedBars struct {
	Series []SymbolBars
}

// SymbolBars has either bars or a problem.
type SymbolBars struct {
	Symbol  string `json:"symbol,omitempty"`
	Source  string `json:"source,omitempty"`
	More    bool   `json:"more,omitempty"`
	Count   int    `json:"count,omitempty"`
	Forming bool   `json:"forming,omitempty"`
	Problem string `json:"problem,omitempty"`
	BarNotes
	Instrument *Instrument `json:"instrument,omitempty"`

	Bars indicators.Bars `json:"-"`
}

// Pack writes the reply.
func (m *ManyClosedBars) Pack() ([]byte, error) {
	total := 0
	for i := range m.Series {
		m.Series[i].Count = m.Series[i].Bars.Len()
		total += m.Series[i].Count
	}
	head, err := json.Marshal(m.Series)
	packed := append(append(make([]byte, 0, len(head)+1+total*PackedBarBytes), head...), '\n')
	for i := range m.Series {
		packed = appendBars(packed, m.Series[i].Bars)
	}
	return packed, err
}

// Unpack reads the reply. Bars that the indicators cannot rely on become their symbol's problem.
func (m *ManyClosedBars) Unpack(packed []byte) error {
	head, columns, _ := bytes.Cut(packed, []byte("\n"))
	if err := json.Unmarshal(head, &m.Series); err != nil {
		return err
	}
	for i := range m.Series {
		series := &m.Series[i]
		if series.Count < 0 || series.Count > len(columns)/PackedBarBytes {
			return errors.New("it has fewer bars than it says")
		}
		size := series.Count * PackedBarBytes
		bars, err := (&ClosedBars{Symbol: series.Symbol, Columns: columns[:size]}).Bars()
		series.Bars, columns = bars, columns[size:]
		if err != nil {
			series.Problem = err.Error()
		}
	}
	if len(columns) > 0 {
		return errors.New("it has more bars than it says")
	}
	return nil
}
