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
		Description: "Indicators (rsi, macd, atr…), candle patterns and market structure (orderBlocks, srLevels…). Call it for any indicator value. Given symbol and timeframe, it fetches " +
			"closed bars itself; values are oldest first, timed by meta.time. " +
			"Outputs in meta.unsettled depend on where the history began. Post bars only if the server has none.",
		Example: `{"symbol": "DEMO-FX", "timeframe": "1h", "indicators": {"rsi": true, "macd": true, ` +
			`"orderBlocks": true}, "last": 3}`,
	},
}

// ComputeRequest is the input of compute. The compute package has its own reader for it.
type ComputeRequest struct {
	Symbol     string      `json:"symbol,omitempty" validate:"max=128" jsonschema:"Fetched if there are no bars."`
	Timeframe  string      `json:"timeframe,omitempty" validate:"max=32" jsonschema:"5m, 1h, 4h, 1D, 1W, 1M (month)."`
	Indicators OutputSpecs `json:"indicators" jsonschema:"Output name to true or to parameters: {\"rsi\": true, \"macd\": {\"fast\": 8}, \"slow\": {\"type\": \"ema\", \"length\": 200}}. Each may add source, symbol, timeframe."`
	Last       int         `json:"last,omitempty" validate:"omitempty,min=1" jsonschema:"Keep the newest N values: by default 20, or all with start or bars."`
	Start      Moment      `json:"start,omitzero" jsonschema:"Values from this UTC date or time."`
	End        Moment      `json:"end,omitzero" jsonschema:"As start; bars closed by then."`
	History    int         `json:"history,omitempty" validate:"omitempty,min=1" jsonschema:"Fetch at least this many bars."`
	Adjust     Adjust      `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"By default splits; all adds dividends."`
	// BarSchema only gives the schema its shape; decoded bars are in Bars.
	BarSchema []PostedBar `json:"bars,omitempty" jsonschema:"Oldest first; get_history's fit."`

	Bars     indicators.Bars `json:"-"`
	BySymbol bool            `json:"-"`
}

// IgnoresUnknown holds beside posted bars, as in wickworks. By symbol, an unknown argument is refused.
func (*ComputeRequest) IgnoresUnknown() {}

func (r *ComputeRequest) check() *Error { return checkRange(r.Start, r.End) }

// PostedBar is the wire form of a bar.
type PostedBar struct {
	Time   int64   `json:"time,omitempty" jsonschema:"Unix seconds; or an ISO timestamp or date."`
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
	Candles   int          `json:"candles" jsonschema:"How many bars were computed over."`
	Warnings  []string     `json:"warnings,omitempty" jsonschema:"What to know about the bars, and what was cut."`
	Meta      *ComputeMeta `json:"meta,omitempty" jsonschema:"Present when the bars were fetched."`
}

// ComputeMeta says where fetched bars came from and what can be relied on.
type ComputeMeta struct {
	Source     string   `json:"source" jsonschema:"The feed that answered."`
	Time       []int64  `json:"time" jsonschema:"The start of each returned bar, Unix seconds."`
	AgeMinutes *int64   `json:"ageMinutes,omitempty" jsonschema:"Since the newest bar closed; absent if end was given."`
	Unsettled  []string `json:"unsettled" jsonschema:"Outputs that still depend on where the history began."`
	Truncated  string   `json:"truncated,omitempty" jsonschema:"Which lists were cut, and how to get them whole."`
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
