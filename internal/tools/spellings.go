package tools

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/memory"
)

// This file is the one table of other products' spellings. They are accepted
// but never listed, and their results have our shapes.

// argumentSpellings holds, per tool, other names for its arguments.
var argumentSpellings = map[string]api.Spellings{
	api.GetQuote.Name: {"symbol": "symbols"},
}

func (c *Catalog) addOtherSpellings() {
	c.byName["mt4_get_quote"] = c.byName[api.GetQuote.Name]
	translate(c, "get_historical", api.GetHistory, func(in *historicalArguments) (*api.HistoryRequest, error) {
		start := api.MomentAt(time.Now().AddDate(0, 0, -in.Days))
		return &api.HistoryRequest{Symbol: in.Symbol, Frequency: in.Resolution, Start: start, Limit: 20}, nil
	})
}

// historicalArguments are SkopaqTrader's, which returns the newest 20 bars.
type historicalArguments struct {
	Symbol     string        `json:"symbol" validate:"required,max=128"`
	Days       int           `json:"days,omitempty" default:"5" validate:"min=1,max=20000"`
	Resolution api.Timeframe `json:"resolution,omitzero" default:"1"`
}

// translate accepts a call under another name and with other arguments. It has
// the target's scope, and runs through the target's own validation.
func translate[Other, In, Out any](c *Catalog, name string, target api.Operation[In, Out], convert func(*Other) (*In, error)) {
	tool := c.byName[target.Name]
	c.byName[name] = raw(api.Operation[Other, Out]{Spec: target.Spec}, func(ctx context.Context, arguments []byte) (*memory.Buffer, error) {
		other, err := api.Decode[Other](arguments, nil)
		if err != nil {
			return nil, err
		}
		input, err := convert(other)
		if err != nil {
			return nil, err
		}
		encoded, err := encode(input)
		if err != nil {
			return nil, err
		}
		return tool.run(ctx, encoded)
	})
}
