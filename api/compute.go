package api

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tickside/tickside/indicators"
)

// Compute is the indicator operation, which the sidecar runs.
var Compute = Operation[ComputeRequest, ComputeResult]{Spec{
	Name: "compute", Title: "Compute indicators", OpenWorld: true,
	Description: "Technical indicators (rsi, macd, ema, bbands, atr…), market structure (orderBlocks, fvg, srLevels…) and summaries. Call it " +
		"for any indicator value. Given symbol and timeframe, it fetches closed bars itself; values are oldest first, timed by " +
		"meta.time. Outputs in meta.unsettled depend on where the history began. Post bars only if the server lacks them.",
	Example: `{"symbol": "DEMO-FX", "timeframe": "1h", "indicators": {"rsi": true, "macd": true, "orderBlocks": true}, "last": 3}`,
}}

// ComputeRequest is the input of compute. DecodeCompute reads it.
type ComputeRequest struct {
	Symbol     string      `json:"symbol,omitempty" validate:"max=128" jsonschema:"Fetched if there are no bars."`
	Timeframe  string      `json:"timeframe,omitempty" validate:"max=32" jsonschema:"5m, 1h, 4h, 1D, 1W, 1M (month)."`
	Indicators OutputSpecs `json:"indicators" jsonschema:"Output name to true or to parameters: {\"rsi\": true, \"macd\": {\"fast\": 8}, \"slow\": {\"type\": \"ema\", \"length\": 200}}."`
	Last       int         `json:"last,omitempty" validate:"omitempty,min=1" jsonschema:"Keep the newest N values: by default 20, or all with start or bars."`
	Start      Moment      `json:"start,omitzero" jsonschema:"Values from this UTC date or time."`
	End        Moment      `json:"end,omitzero" jsonschema:"As start; bars closed by then."`
	History    int         `json:"history,omitempty" validate:"omitempty,min=1" jsonschema:"Fetch at least this many bars."`
	// BarSchema only gives the schema its shape; decoded bars are in Bars.
	BarSchema []PostedBar `json:"bars,omitempty" jsonschema:"Oldest first; get_history's fit."`

	Bars     indicators.Bars `json:"-"`
	BySymbol bool            `json:"-"`
}

// Beside posted bars, as in wickworks. By symbol, an unknown argument is refused.
func (*ComputeRequest) ignoresUnknown() {}

func (r *ComputeRequest) check() *Error { return checkRange(r.Start, r.End) }

const indicatorsExample = `{"rsi": true, "slow": {"type": "ema", "length": 200}}`

// PostedBar is the wire form of a bar.
type PostedBar struct {
	Time   int64   `json:"time,omitempty" jsonschema:"Unix seconds; or an ISO timestamp or date."`
	Open   float64 `json:"open"`
	High   float64 `json:"high"`
	Low    float64 `json:"low"`
	Close  float64 `json:"close"`
	Volume float64 `json:"volume,omitempty"`
}

func (*PostedBar) ignoresUnknown() {}

// OutputSpecs are the outputs asked for, in request order.
type OutputSpecs []OutputSpec

// OutputSpec asks for one indicator under a name.
type OutputSpec struct {
	Name string
	Type string
	Args []indicators.Arg
}

// ComputeResult is the fixed part of compute's result. Each output adds a member.
type ComputeResult struct {
	Symbol    string       `json:"symbol"`
	Timeframe string       `json:"timeframe"`
	Candles   int          `json:"candles" jsonschema:"How many bars were computed over."`
	Warnings  []string     `json:"warnings,omitempty" jsonschema:"Present when the range or a list was cut."`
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

// ComputeFault is the cause of an Error that wickworks also gives. POST / and
// MCP report it in wickworks' form.
type ComputeFault struct {
	// Text is the form that MCP gives.
	Text     string
	Problems []Problem
	Shortage *Shortage
}

func (f *ComputeFault) Error() string { return f.Text }

// ComputeErrorf makes an Error whose message is wickworks' own.
func ComputeErrorf(code Code, field, format string, args ...any) *Error {
	err := Errorf(code, format, args...).At(field)
	return err.Because(&ComputeFault{Text: err.Message})
}

// Shortage reports outputs that need more bars than there are.
type Shortage struct {
	Kind      Code      `json:"error"`
	Message   string    `json:"message"`
	Available int       `json:"available"`
	Deficits  []Deficit `json:"deficits"`
}

// Deficit is one output of a Shortage.
type Deficit struct {
	OutputKey string `json:"outputKey"`
	Type      string `json:"type"`
	Required  int    `json:"required"`
	Available int    `json:"available"`
}

// InsufficientBarsError reports one or more deficits.
func InsufficientBarsError(deficits []Deficit) *Error {
	available := deficits[0].Available
	needs, dicts := make([]string, len(deficits)), make([]string, len(deficits))
	for i, d := range deficits {
		needs[i] = fmt.Sprintf("%s (type=%s) needs %d", d.OutputKey, d.Type, d.Required)
		dicts[i] = fmt.Sprintf("{'outputKey': '%s', 'type': '%s', 'required': %d, 'available': %d}", d.OutputKey, d.Type, d.Required, d.Available)
	}
	err := Errorf(InsufficientBars, "insufficient bars: have %d, but: %s", available, strings.Join(needs, ", ")).At("bars")
	return err.Because(&ComputeFault{
		Text:     fmt.Sprintf("%s: %s (available=%d, deficits=[%s])", err.Code, err.Message, available, strings.Join(dicts, ", ")),
		Shortage: &Shortage{err.Code, err.Message, available, deficits},
	})
}
