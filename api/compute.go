package api

import (
	"encoding/json"

	"github.com/tickside/tickside/indicators"
)

// Compute is the indicator operation, which the sidecar runs.
var Compute = Operation[ComputeRequest, ComputeResult]{
	Spec{
		Name:      "compute",
		Title:     "Compute indicators",
		OpenWorld: true,
		Description: "Computes indicators (rsi, macd, atr…), candlestick patterns and market structure (orderBlocks, " +
			"srLevels…) on closed bars. Use for any indicator value: pass symbol and timeframe, and it fetches the " +
			"bars. Values are oldest first, at meta.time. Outputs in meta.unsettled lack warm-up history.",
		Example: `{"symbol": "DEMO-FX", "timeframe": "1h", "indicators": {"rsi": true, "macd": true, ` +
			`"orderBlocks": true}, "last": 3}`,
	},
}

// ComputeRequest is the input of compute. The compute package has its own reader for it.
type ComputeRequest struct {
	Symbol     string      `json:"symbol,omitempty" validate:"max=128" details:"The symbol to fetch bars for. With bars, it is only a label."`
	Timeframe  string      `json:"timeframe,omitempty" validate:"max=32" jsonschema:"5m, 1h, 4h, 1D, 1W, 1M (month)…"`
	Indicators OutputSpecs `json:"indicators" jsonschema:"Output name to true or parameters: {\"rsi\":true,\"macd\":{\"fast\":8},\"slow\":{\"type\":\"ema\",\"length\":200}}. Each can also set source, symbol or timeframe."`
	Last       int         `json:"last,omitempty" validate:"omitempty,min=1" jsonschema:"Number of values. Default 20; all with start or bars."`
	Start      Moment      `json:"start,omitzero" jsonschema:"UTC date or ISO time." details:"Returns values from then on."`
	End        Moment      `json:"end,omitzero" details:"A UTC date or ISO 8601 time. Uses only bars that had closed by then."`
	History    int         `json:"history,omitempty" validate:"omitempty,min=1" jsonschema:"Minimum bars to fetch."`
	Adjust     Adjust      `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"Default splits; all adds dividends."`
	// BarSchema only gives the schema its shape; decoded bars are in Bars.
	BarSchema []PostedBar `json:"bars,omitempty" jsonschema:"Your own bars, oldest first. Only if the server has none."`

	Bars     indicators.Bars `json:"-"`
	BySymbol bool            `json:"-"`
}

// IgnoresUnknown holds beside posted bars, as in wickworks. By symbol, an unknown argument is refused.
func (*ComputeRequest) IgnoresUnknown() {}

func (r *ComputeRequest) check() *Error { return checkRange(r.Start, r.End) }

// PostedBar is the wire form of a bar.
type PostedBar struct {
	Time   int64   `json:"time,omitempty" jsonschema:"Unix seconds." details:"An ISO 8601 timestamp or date is also accepted."`
	Open   float64 `json:"open"`
	High   float64 `json:"high"`
	Low    float64 `json:"low"`
	Close  float64 `json:"close"`
	Volume float64 `json:"volume,omitempty"`
}

// IgnoresUnknown lets a bar have other members, such as a spread.
func (*PostedBar) IgnoresUnknown() {}

// ComputeResult is the fixed part of compute's result. Each output adds a member.
type ComputeResult struct {
	Symbol    string       `json:"symbol"`
	Timeframe string       `json:"timeframe"`
	Candles   int          `json:"candles" jsonschema:"The number of bars used in the calculation."`
	Warnings  []string     `json:"warnings,omitempty" jsonschema:"Warnings about data quality and truncated output."`
	Meta      *ComputeMeta `json:"meta,omitempty" jsonschema:"Present if the bars were fetched by symbol."`
}

// ComputeMeta says where fetched bars came from and what can be relied on.
type ComputeMeta struct {
	Source     string   `json:"source" jsonschema:"The feed that supplied the data."`
	Time       []int64  `json:"time" jsonschema:"The start time of each returned bar, in Unix seconds."`
	AgeMinutes *int64   `json:"ageMinutes,omitempty" jsonschema:"Minutes since the latest bar closed. Absent if end was passed."`
	Unsettled  []string `json:"unsettled" jsonschema:"Outputs with too little warm-up history. Their values may change with more bars."`
	Truncated  string   `json:"truncated,omitempty" jsonschema:"Which lists were truncated, and how to get them in full."`
}

// Scalar is a number or a string.
type Scalar indicators.Value

// MarshalJSON writes the number or the string.
func (s Scalar) MarshalJSON() ([]byte, error) {
	if s.IsNumber {
		return json.Marshal(s.Number)
	}
	return json.Marshal(s.Text)
}
