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
		HasApp:    true,
		Description: "Draws a PNG candlestick chart with volume, indicators and drawings. Use to see price action, " +
			"not to read exact values.",
		Example: `{"symbol": "DEMO-FX", "timeframe": "1h", "indicators": {"ema": true, "rsi": true, ` +
			`"orderBlocks": true}}`,
	},
}

// ChartRequest is the input of render_chart.
type ChartRequest struct {
	Symbol     string      `json:"symbol" validate:"required,max=128"`
	Timeframe  Timeframe   `json:"timeframe" validate:"required" jsonschema:"5m, 1h, 4h, 1D, 1W, 1M (month)…"`
	Indicators OutputSpecs `json:"indicators,omitempty" jsonschema:"Output name to true or parameters: {\"rsi\":true,\"macd\":{\"fast\":8},\"slow\":{\"type\":\"ema\",\"length\":200}}. Each can also set source, symbol or timeframe." details:"At most 12."`
	Bars       int         `json:"bars,omitempty" default:"200" validate:"min=1,max=1000" details:"The number of bars to draw."`
	End        Moment      `json:"end,omitzero" details:"A UTC date or ISO 8601 time. Draws only bars that had closed by then."`
	Adjust     Adjust      `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"Default splits; all adds dividends."`
	Width      int         `json:"width,omitempty" default:"1200" validate:"min=480,max=2400" details:"In pixels."`
	Height     *int        `json:"height,omitempty" validate:"omitnil,min=320,max=2000" details:"In pixels."`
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
