package workspace

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// defaultName is the layout that a fresh gateway shows. It can always be loaded, unless another is saved over it.
const defaultName = "Default"

func defaultLayout() api.Layout {
	plain := func(kind string) api.OutputSpec { return api.OutputSpec{Name: kind, Type: kind} }
	average := func(name, kind string, length float64) api.OutputSpec {
		return api.OutputSpec{
			Name: name, Type: kind, Args: []indicators.Arg{{Name: "length", Value: indicators.NumberValue(length)}},
		}
	}
	return api.Layout{Columns: 2, ActivePane: "p1", Panes: []api.Pane{
		{
			ID: "p1", Symbol: "DEMO-STOCK", Timeframe: api.Timeframe{Seconds: api.Day}, Link: "Red",
			Indicators: api.OutputSpecs{average("sma50", "sma", 50), average("sma200", "sma", 200), plain("rsi")},
		},
		{
			ID: "p2", Symbol: "DEMO-FX", Timeframe: api.Timeframe{Seconds: api.Hour}, Link: "Blue",
			Indicators: api.OutputSpecs{plain("orderBlocks")},
		},
		{
			ID: "p3", Symbol: "DEMO-GOLD", Timeframe: api.Timeframe{Seconds: 4 * api.Hour}, Link: "Green",
			Indicators: api.OutputSpecs{plain("bbands")},
		},
		{ID: "p4", Symbol: "DEMO-COIN", Timeframe: api.Timeframe{Seconds: 15 * api.Minute}, Indicators: api.OutputSpecs{
			average("ema20", "ema", 20), plain("macd"),
		}},
	}}
}

func defaultState() *state {
	s := &state{
		revision: firstRevision, LayoutName: defaultName, Links: map[string]string{},
		Priorities: map[string]api.SourcePriority{},
	}
	s.show(defaultLayout())
	return s
}
