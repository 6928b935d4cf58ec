package api

// PNG is the media type of a chart.
const PNG = "image/png"

// MaxChartIndicators is as many as one picture can show legibly.
const MaxChartIndicators = 12

// RenderChart draws a chart in the sidecar.
var RenderChart = Operation[ChartRequest, Image]{
	Spec{
		Name:      "render_chart",
		Title:     "Draw a chart",
		Scope:     MarketData,
		OpenWorld: true,
		ImageType: PNG,
		Description: "A PNG of closed candles and volume, with compute's outputs and the symbol's drawings. " +
			"Call it to see the shape; take numbers from compute.",
		Example: `{"symbol": "DEMO-FX", "timeframe": "1h", "indicators": {"ema": true, "rsi": true, ` +
			`"orderBlocks": true}}`,
	},
}

// ChartRequest is the input of render_chart.
type ChartRequest struct {
	Symbol     string      `json:"symbol" validate:"required,max=128"`
	Timeframe  Timeframe   `json:"timeframe" validate:"required" jsonschema:"5m, 1h, 4h, 1D, 1W, 1M (month)."`
	Indicators OutputSpecs `json:"indicators,omitempty" jsonschema:"Up to 12, as compute takes."`
	Bars       int         `json:"bars,omitempty" default:"200" validate:"min=1,max=1000"`
	End        Moment      `json:"end,omitzero" jsonschema:"Bars closed by this UTC time."`
	Adjust     Adjust      `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"By default splits; all adds dividends."`
	Width      int         `json:"width,omitempty" default:"1200" validate:"min=480,max=2400" jsonschema:"In pixels."`
	Height     *int        `json:"height,omitempty" validate:"omitnil,min=320,max=2000" jsonschema:"In pixels."`
	Theme      string      `json:"theme,omitempty" default:"\"dark\"" validate:"oneof=dark light"`
}

func (r *ChartRequest) check() *Error {
	if len(r.Indicators) > MaxChartIndicators {
		return Errorf(
			InvalidArgument,
			"a chart shows at most %d indicators, not %d; draw two charts",
			MaxChartIndicators,
			len(r.Indicators),
		).At("indicators")
	}
	return nil
}

// Image stands for a result that is not JSON, but of its operation's ImageType.
type Image struct{}
